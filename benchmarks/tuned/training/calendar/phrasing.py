"""The ways to write days, times and lengths, and the small talk around a task."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from .words import capital, split

TODAY = date(2025, 3, 10)
_HOURS = split("twelve|one|two|three|four|five|six|seven|eight|nine|ten|eleven")
_HOURS_ZH = split("十二|一|两|三|四|五|六|七|八|九|十|十一")
_LENGTHS = {
    15: "a quarter of an hour|一刻钟",
    20: "twenty minutes|二十分钟",
    30: "half an hour|半小时|半个小时",
    45: "three quarters of an hour|forty-five minutes|四十五分钟",
    60: "an hour|one hour|1 hour|一小时|一个小时|1小时",
    90: "an hour and a half|1.5 hours|一个半小时|1.5小时",
    120: "two hours|2 hours|两小时|两个小时|2小时",
    150: "two and a half hours|2.5 hours|两个半小时",
    180: "three hours|3 hours|三小时|3个小时",
}
_OPENERS = """Hi,|Hey,|Hello.|Good morning!|Quick one:|OK,|Right,|Sorry to bother you.|One more thing:|Hi there!|So,
    Before I forget:|I'm on my phone.|I'm sorting out my schedule.|It's a busy month.|I'm between things right now.
    My laptop is dead.|I'm doing some planning.|I just got back from leave.|Calendar thing:|While you're there,
    I'm on the bus and can't open the app.|Things are a bit hectic.|My manager just pinged me.|Hey assistant,|Um,
    你好，|嗨，|早上好，|打扰一下，|对了，|那个，|我在路上，|最近有点忙，
    我在整理日程，|助手，|我手头没电脑，|顺便说一下，"""
_CLOSERS = """Thanks.|Thanks!|Thank you.|Cheers.|Thanks a lot.|Much appreciated.|thx|Keep it short.|No rush.|Ta.
    Let me know.|That's all for now.|You're a lifesaver.|谢谢。|谢谢！|多谢。|辛苦了。|麻烦了。|简单说就行。"""
_ORDERS = """{}.|{}.|{}.|{}.|{}.|Please {}.|Please {}.|{}, please.|Can you {}?|Could you {}?|Could you please {}?
    I need you to {}.|I'd like you to {}.|Would you {}?|Go ahead and {}.|Just {}.
    请{}。|帮我{}。|请帮我{}。|麻烦{}。|能帮我{}吗？|可以帮我{}吗？"""


@dataclass(frozen=True)
class Day:
    """A day as a task words it. `{day:on}` adds "on" where English needs it."""

    value: date
    text: str
    english: str

    def __format__(self, spec: str) -> str:
        bare = not spec or is_chinese(self.text) or self.text.startswith(("to", "next", "this", "the day", "a week"))
        return self.text if bare else f"on {self.text}"

    @property
    def note(self) -> str:
        """The thought that resolves it."""
        if self.english == str(self.value):
            return f"The day is {self.value}."
        return f"{capital(self.english)} is {self.value}."


@dataclass(frozen=True)
class Amount:
    """A time of day (in minutes since midnight) or a length, as a task words it."""

    value: int
    text: str
    note: str = ""  # the thought that resolves it, if it needs one

    def __format__(self, spec: str) -> str:
        return self.text


def is_chinese(text: str) -> bool:
    return bool(re.search("[\u4e00-\u9fff]", text))


def choose(rng: Random, table: str, chinese: bool) -> str:
    """One of a table's entries in the language."""
    return rng.choice([each for each in split(table) if is_chinese(each) == chinese])


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def listed(items: list[str], chinese: bool = False) -> str:
    if chinese:
        return "、".join(items)
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]


def any_day(rng: Random) -> date:
    """A day in March from today on, mostly a working day of this week or the next."""
    weights = [8, 12, 10, 10, 10, 2, 1, 6, 6, 6, 6, 6, 1, 1, 2, 2, 2, 2, 2, 0.3, 0.3, 1]
    return TODAY + timedelta(rng.choices(range(22), weights)[0])


def word_day(rng: Random, day: date, chinese: bool) -> Day:
    ahead, number, name, name_zh = (day - TODAY).days, day.day, f"{day:%A}", "一二三四五六日"[day.weekday()]
    nth = f"{number}{ {21: 'st', 22: 'nd', 23: 'rd', 31: 'st'}.get(number, 'th') }"
    dated = [f"the {nth}", f"{number} March", f"March {number}", f"March {nth}", f"the {nth} of March", str(day)]
    dated += [f"{name} the {nth}", f"{name} {number} March", f"Mar {number}", f"{name}, March {number}"]
    dated_zh = [(f"3月{number}日", f"March {number}"), (f"3月{number}号", f"March {number}")]
    dated_zh += [(f"{number}号", f"the {nth}"), (f"2025年3月{number}日", f"March {number}")]
    near, near_zh = dated, dated_zh
    if ahead == 0:
        near, near_zh = ["today"], [("今天", "today")]
    elif ahead < 7:
        near = [name] * 5 + [f"this {name}", f"this {name}", name[:3]]
        near_zh = [(each + name_zh, name) for each in ("周", "周", "星期", "这周", "本周")]
        if ahead <= 2:
            word, word_zh = ("tomorrow", "明天") if ahead == 1 else ("the day after tomorrow", "后天")
            near += [word] * (20 if ahead == 1 else 2)
            near_zh += [(word_zh, word)] * (12 if ahead == 1 else 3)
    elif ahead < 14:
        near = [f"next {name}"] * 3 + [f"{name} next week"]
        near_zh = [(each + name_zh, f"next {name}") for each in ("下周", "下周", "下星期")]
    relative = rng.random() < (0.8 if ahead < 7 else 0.5)
    if chinese:
        return Day(day, *rng.choice(near_zh if relative else dated_zh))
    text = rng.choice(near if relative else dated)
    return Day(day, text, text)


def word_time(rng: Random, minutes: int, chinese: bool, plain: bool = False) -> Amount:
    """A time of day. A plain one can stand before a noun, as in "my 3pm meeting"."""
    (hour, minute), exact = divmod(minutes, 60), clock(minutes)
    short = f"{hour % 12 or 12}" + (f":{minute:02}" if minute else "")
    half = "am" if hour < 12 else "pm"
    if chinese:
        part = "上午" if hour < 12 else "中午" if hour == 12 else "下午" if hour < 18 else "晚上"
        rest = {0: "", 30: "半"}.get(minute, f"{minute:02}分")
        spelled = {10: "十分", 15: "一刻", 20: "二十", 40: "四十", 45: "四十五", 50: "五十"}.get(minute, rest)
        text = rng.choice([exact, f"{part}{_HOURS_ZH[hour % 12]}点{spelled}", f"{part}{hour % 12 or 12}点{rest}"])
        return Amount(minutes, text, "" if text == exact else f"{short}{half} is {exact}.")
    forms = [exact] * 4 + [f"{short}{half}"] * 4 + [f"{short} {half}", f"{short} {half.upper()}"]
    if minutes == 720:
        forms += ["noon"] * 6 + ["midday"]
    if 8 <= hour <= 17 and not plain:
        word, after = _HOURS[hour % 12], _HOURS[(hour + 1) % 12]
        spoken = {0: f"{word} o'clock", 15: f"quarter past {word}", 30: f"half past {word}", 45: f"quarter to {after}"}
        forms += [short, spoken.get(minute, short), spoken.get(minute, short)]
        if hour != 12:
            forms.append(f"{short} in the {'morning' if hour < 12 else 'afternoon'}")
    text = rng.choice(forms)
    return Amount(minutes, text, "" if text == exact else f"{capital(text)} is {exact}.")


def word_length(rng: Random, minutes: int, chinese: bool) -> Amount:
    if minutes in _LENGTHS and rng.random() < (0.8 if minutes % 30 == 0 else 0.25):
        text = choose(rng, _LENGTHS[minutes], chinese)
        english = split(_LENGTHS[minutes])[0] if chinese else text
        return Amount(minutes, text, f"{capital(english)} is {minutes} minutes.")
    unit = "分钟" if chinese else rng.choice([" minutes", " minutes", " minutes", " min", " mins"])
    return Amount(minutes, f"{minutes}{unit}")


def dress(rng: Random, text: str, chinese: bool) -> str:
    """Make a whole message of a sentence, or of a bare order (which has no closing punctuation)."""
    if text[-1] not in ".?!。？！":
        text = ("{}。" if chinese and rng.random() < 0.35 else choose(rng, _ORDERS, chinese)).format(text)
    if rng.random() < 0.3:
        opener = choose(rng, _OPENERS, chinese)
        if not chinese:
            opener += " "
            if opener[-2] in ".!":
                text = capital(text)
            elif not re.match(r"I\b", text):
                text = text[0].lower() + text[1:]
        text = opener + text
    if rng.random() < 0.18:
        text += ("" if chinese else " ") + choose(rng, _CLOSERS, chinese)
    elif rng.random() < 0.12:
        text = text[:-1]
    return capital(text)
