"""zteam's GBNF grammars as the Lark that the engine takes.

Every rule becomes a terminal: the engine's lexer is greedy, so between terminals it would refuse some right replies.
Terminals cannot recur, so free JSON is written out to a fixed depth.
"""

import re
from functools import lru_cache

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|[a-z][a-z0-9]*|\S')
_RECURSIVE = ("value", "array", "object")
_DEEPEST = 8


@lru_cache(maxsize=64)
def as_lark(grammar: str) -> str:
    rules = dict(line.split(" ::= ", 1) for line in grammar.split("\n"))
    lines = ["start: ROOT", "VALUE_0: STRING | NUMBER | BOOLEAN | NULL"][: 1 + ("value" in rules)]
    for name, body in rules.items():
        for depth in range(1, _DEEPEST + 1) if name in _RECURSIVE else [_DEEPEST]:
            inner = depth - (name in ("array", "object"))
            lines.append(f"{_piece(name, depth)}: {' '.join(_piece(each, inner) for each in _TOKEN.findall(body))}")
    return "\n".join(lines)


def _piece(token: str, depth: int) -> str:
    if token[0] == "[":
        return f"/{token.replace('/', chr(92) + '/')}/"
    if token[0].isalpha():
        return f"{token.upper()}_{depth}" if token in _RECURSIVE else token.upper()
    return token
