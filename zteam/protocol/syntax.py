"""The pieces of pattern that several modules share."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex


def lazy(source: str) -> "Callable[[], regex.Pattern[str]]":
    """A pattern that is compiled on first use: most programs never meet most of the forms."""

    @cache
    def compiled() -> "regex.Pattern[str]":
        import regex

        return regex.compile(source, regex.MULTILINE)

    return compiled


def lazy_scan(source: str) -> "Callable[[], re.Pattern[str]]":
    """The same for a simple pattern that searches a whole reply: `re` drops a false start several times faster."""
    return cache(lambda: re.compile(source, re.MULTILINE))


INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2069\ufeff\u00ad"
_BLANKS = rf" \t\r\u00a0\u2002-\u200a\u202f\u3000{INVISIBLE}"
BLANK = f"[{_BLANKS}]"  # within a line
SPACE = rf"[\n{_BLANKS}]"
EMPHASIS = "[*_`]{0,3}+"
OPENER = r"[\[(【（［]"
CLOSER = r"[\])】）］]"
BRACKETS = dict(zip("[(【（［{｛", "])】）］}｝", strict=True))

# What may stand before a call or a label without making it part of a sentence.
DECORATION = (
    rf"{BLANK}*+(?!>>> )(?:(?:[-+*#>@`•·–—→\"“\p{{So}}\ufe0f\u20e3]|__"
    rf"|\(?\d{{1,3}}[.)、）\ufe0f](?!\d)|\[(?=[\w.]{{1,80}}+(?:\(|\[\{{))"
    r"|(?i:step ?\d{1,3}|assistant|answer|步骤 ?\d{1,3}|第.步)\**[:：.]"
    r"|<[|｜][\w▁]{1,30}[|｜]>|<(?i:action|answer|s)>)"
    rf"{BLANK}*+){{0,12}}+"
)

THOUGHT = r"(?i:thoughts?|thinking|reasoning|思考|想法|思路)"
ACTION = (
    r"(?i:(?:(?:my |the )?next |my |final )?action|(?:tool|function)[ _]call|tool"
    r"|(?:下一步)?(?:行动|动作|操作)|工具(?:调用)?)"
)
INPUT = (
    r"(?i:(?:action|tool)(?:\\?_| \d* ?)?input|input|arguments|args|param(?:eter)?s"
    r"|(?:行动|动作|操作|工具)?(?:输入|参数))"
)
ANSWER = r"(?i:final[ _]?(?:answer|response)|最终(?:答案|回答|回复))"
OBSERVATION = r"(?i:observations?|观察(?:结果)?|观测(?:结果)?)"
# What turns one of those words into a label: `Action 2:`, `**Action**：`.
COLON = rf"(?: ?#?\d{{1,3}})?{EMPHASIS}{BLANK}{{0,3}}[:：](?:\*\*|__|\*(?=\s))?"

END_TOKEN = (
    r"(?:<(?=[|｜/e])(?:[|｜](?:im_end|eo[tms](?:_id)?|EOT|end|endoftext|end[_▁]of[_▁]\w{1,12}|END_OF_TURN_TOKEN|return|call|user"
    r"|observation)[|｜]>|/s>|eos>|end_of_turn>|end_action>)|\[EOS\])"
)
# Inside a sentence the token is being talked about.
END_OF_TURN = rf"{END_TOKEN}(?={BLANK}*(?:$|<))"
