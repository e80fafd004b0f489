"""Invented worlds, so that an answer can only come from a tool.

A world is a chain of look-ups: a name gives an id, each id gives the next, and the last gives a number.
"""

import inspect
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

# Six things along the chain; then what the first owns several of, what each of those has, and what nobody records.
THEMES = {
    "port": (
        "ship berth crane crew foreman extension container weight speed",
        "船 泊位 吊车 班组 工头 分机号 集装箱 重量 航速",
    ),
    "school": (
        "student class teacher office building floors course credits height",
        "学生 班级 老师 办公室 楼 层数 课程 学分 身高",
    ),
    "farm": (
        "farmer field well pump supplier distance cow yield age",
        "农户 田块 水井 水泵 供应商 距离 奶牛 产量 年龄",
    ),
    "museum": (
        "painter painting gallery guard locker combination sketch price income",
        "画家 画作 展厅 保安 储物柜 密码 草图 价格 收入",
    ),
    "hotel": (
        "guest room cleaner trolley closet capacity order price birthday",
        "客人 房间 保洁员 推车 储藏室 容量 订单 价格 生日",
    ),
    "clinic": (
        "patient ward nurse lounge cabinet drawers prescription dose weight",
        "病人 病房 护士 休息室 药柜 抽屉数 处方 剂量 体重",
    ),
    "railway": (
        "driver train depot mechanic toolbox slots trip mileage salary",
        "司机 列车 车库 技工 工具箱 格数 行程 里程 工资",
    ),
}
_SYLLABLES = {
    "en": "bar cor del fen gol har kel lun mor nev pra quin ros tav vel wex".split(),  # noqa: SIM905
    "zh": "林江白宁安远青石云海松兰秋原星川",
}
_HOMES = {"en": ("Northvale", "Southmoor"), "zh": ("北川", "南坪")}
_TEXT = {
    "find": ("Find the id of a {0} by name.", "按名字查{0}的编号。"),
    "get": ("Get the {1} of a {0}.", "查{0}的{1}。"),
    "record": ("Get the record of a {0}, which has its {1}.", "查{0}的记录，其中有它的{1}。"),
    "list": ("List the {1} ids of a {0}.", "列出{0}的所有{1}的编号。"),
    "move": ("Move a {0} to another {1}.", "把{0}调到另一个{1}。"),
    "unknown": ("There is no {0} {1}.", "没有{0} {1}。"),
    "busy": ("The registry is busy. Try the same call again.", "系统繁忙，请重试同一个调用。"),
    "moved": ("Done.", "已完成。"),
    "from": ("{0} (from {1})", "{0}（来自{1}）"),
}
LENGTH = 5


@dataclass
class World:
    theme: str
    language: str
    seed: int
    fail_once: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        draw = random.Random(f"{self.theme} {self.language} {self.seed}")
        english, chinese = (half.split() for half in THEMES[self.theme])
        self.keys, self.labels = english, chinese if self.language == "zh" else english
        syllables = list(_SYLLABLES[self.language])
        self.names = [
            (first + second).title() for first, second in zip(syllables, draw.sample(syllables, 16), strict=True)
        ]
        draw.shuffle(self.names)
        self.stranger = self.names.pop()
        self.names[-1] = self.names[-2]  # two share a name, and differ in where they are from
        self.homes = [_HOMES[self.language][index % 2] for index in range(len(self.names))]
        numbers = iter(draw.sample(range(100, 1000), 200))
        self.chains = [
            [f"{key[0].upper()}{next(numbers)}" for key in english[:LENGTH]] + [str(next(numbers))] for _ in self.names
        ]
        self.parts = [
            {f"{english[6][0].upper()}{next(numbers)}": draw.randrange(11, 99) for _ in range(3)} for _ in self.names
        ]
        self.moves: list[tuple[str, str]] = []

    def say(self, key: str, *values: str) -> str:
        return _TEXT[key][self.language == "zh"].format(*values)

    def chain_tools(self) -> list[Callable[..., str]]:
        """The first finds a name; each of the others takes the id that the one before gives."""
        keys, labels = self.keys, self.labels
        find = make_tool(f"find_{keys[0]}", ["name"], self.say("find", labels[0]), self._find)
        return [find] + [
            make_tool(
                f"get_{keys[at + 1]}", [f"{keys[at]}_id"], self.say("get", *labels[at : at + 2]), self._getter(at)
            )
            for at in range(LENGTH)
        ]

    def other_tools(self) -> list[Callable[..., str]]:
        keys, labels = self.keys, self.labels
        return [
            make_tool(f"list_{keys[6]}s", [f"{keys[0]}_id"], self.say("list", labels[0], labels[6]), self._list),
            make_tool(f"get_{keys[7]}", [f"{keys[6]}_id"], self.say("get", labels[6], labels[7]), self._measure),
            make_tool(f"move_{keys[0]}", [f"{keys[0]}_id", f"{keys[1]}_id"], self.say("move", *labels[:2]), self._move),
        ]

    def desk(self, at: int) -> tuple[str, str]:
        """The name and subject of the member who has this one of the chain's tools."""
        return f"{self.keys[at]}_desk", self.labels[at]

    def _row(self, at: int, code: str) -> int:
        for row, chain in enumerate(self.chains):
            if chain[at] == code:
                if code in self.fail_once:
                    self.fail_once.remove(code)
                    raise ConnectionError(self.say("busy"))
                return row
        raise LookupError(self.say("unknown", self.labels[at], code))

    def _find(self, name: str) -> str:
        rows = [row for row, each in enumerate(self.names) if each.casefold() == name.casefold()]
        if len(rows) > 1:
            return "; ".join(self.say("from", self.chains[row][0], self.homes[row]) for row in rows)
        return self.chains[rows[0]][0] if rows else self.say("unknown", self.labels[0], name)

    def _getter(self, at: int) -> Callable[[str], str]:
        return lambda code: self.chains[self._row(at, code)][at + 1]

    def _list(self, code: str) -> str:
        return ", ".join(self.parts[self._row(0, code)])

    def _measure(self, code: str) -> str:
        return next(
            (str(parts[code]) for parts in self.parts if code in parts), self.say("unknown", self.labels[6], code)
        )

    def _move(self, code: str, place: str) -> str:
        self._row(0, code), self._row(1, place)
        self.moves.append((code, place))
        return self.say("moved")


def make_tool(name: str, parameters: list[str], description: str, work: Callable[..., str]) -> Callable[..., str]:
    def tool(**arguments: Any) -> str:
        return work(*(str(arguments[each]).strip() for each in parameters))

    tool.__name__, tool.__doc__ = name, description
    declared = [inspect.Parameter(each, inspect.Parameter.KEYWORD_ONLY, annotation=str) for each in parameters]
    vars(tool)["__signature__"] = inspect.Signature(declared, return_annotation=str)
    return tool
