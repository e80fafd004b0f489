"""Cutting a long text where it harms the sense least."""

import re
from collections.abc import Iterator

from zteam.actions.search.base import SNIPPET_BYTES
from zteam.actions.search.terms import CJK

_WRAPPED_CJK = re.compile(rf"(?<=[{CJK}，。、；])\n(?=[{CJK}])")
# After a paragraph, a sentence, a line, a clause, a word, and at last anywhere outside a number.
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n\n", r"[.!?]\s|[。！？]", r"\n", r"[,;]\s|[，；、]", r"\s", r"[^\W\d](?=[^\W\d])")
]


def pieces(text: str, size: int = SNIPPET_BYTES) -> Iterator[str]:
    start, text = 0, _WRAPPED_CJK.sub("", text)
    while start < len(text):
        piece = text[start : start + size].encode()[:size].decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _best_break(piece)]
        start += len(piece)
        if piece.strip():
            yield piece


def _best_break(text: str) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, len(text) // 4)]:
            return ends[-1]
    return len(text)
