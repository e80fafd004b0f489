"""Turning documents and queries into FTS5 terms.

SQLite splits text at spaces, and Chinese has none. So each character, and each pair of neighbours, is a term:
that finds words of any length with no dictionary.
"""

import re
import unicodedata
from collections.abc import Iterable

CJK = r"\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
MAX_QUERY_LENGTH = 500
TOKENIZER = "porter unicode61"

_CJK_RUN = re.compile(rf"[{CJK}]+")
_SPACED_OUT = re.compile(rf"(?<![{CJK}])[{CJK}](?: +[{CJK}](?![{CJK}]))+")  # as OCR and justified labels have it
_WORD = re.compile(rf"[^\W_{CJK}]+")

# Words that make a query a sentence, and say nothing about what it seeks.
_ENGLISH_FILLER = re.compile(
    r"['’]s\b|\b(?:a|about|an|and|are|as|at|be|by|did|do|does|for|from|has|have|how|i|in|is|it|me|of|on|or|please"
    r"|tell|that|the|this|to|was|were|what|when|where|which|who|why|with)\b"
)
_CHINESE_FILLER = re.compile(
    "请问|告诉我|介绍一下|为什么|什么时候|什么|怎么样|怎么|怎样|如何|多少|哪一?[里儿个些位年天家]?|[谁吗呢]"
)
# These also occur inside words (目的, 现在), so they still count in the ranking.
_CHINESE_PARTICLE = re.compile("[的了是在和有]")


def index_terms(text: str) -> str:
    joined = _SPACED_OUT.sub(lambda run: run[0].replace(" ", ""), _normalize(text))
    return _CJK_RUN.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", joined)


def match_expressions(query: str) -> list[str]:
    """FTS5 expressions to try in turn. Every term is quoted, so nothing in the query acts as syntax."""
    whole = _normalize(query[:MAX_QUERY_LENGTH])
    topic = _CHINESE_FILLER.sub(" ", _ENGLISH_FILLER.sub(" ", whole))
    core = _CHINESE_PARTICLE.sub(" ", topic)
    if not _words(core):
        topic = core = whole

    # Single characters help the ranking, but one in common is no match: 火星 must not find 明星.
    ranking = _any_of(_WORD.findall(topic) + _CJK_RUN.findall(index_terms(topic)))
    attempts = [_words(core)]
    if core != whole:  # in a sentence, a short run may be words of one character each: 猫吃什么
        attempts.append([character for run in _CJK_RUN.findall(core) if len(run) <= 3 for character in run])
    return [f"({_any_of(required)}) AND ({ranking})" for required in attempts if required]


def share_a_word(query: str, text: str) -> bool:
    sought = _words(_ENGLISH_FILLER.sub(" ", _normalize(query[:MAX_QUERY_LENGTH])))
    return not set(sought).isdisjoint(_words(_normalize(text)))


def _words(text: str) -> list[str]:
    return _WORD.findall(text) + [word for run in _CJK_RUN.findall(text) for word in _pairs(run) or [run]]


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _any_of(terms: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in dict.fromkeys(terms))


def _normalize(text: str) -> str:
    """Full-width letters and digits become ordinary ones."""
    return unicodedata.normalize("NFKC", text).lower()
