"""Telling a contribution from members thanking each other."""

import re

_LONGEST_COURTESY = 300
_CLAUSE_END = re.compile(r"[.,!?;:\n。，！？；：、~—]+")
_COURTESY = re.compile(
    r"\b(thanks?|(you're|you’re|you are|very|most) welcome|pleasure|no problem|no worries|glad|happy to"
    r"|appreciate\w*|(good)?bye|take care|feel free|let me know|anything else"
    r"|(great|nice|good|wonderful) (day|job|work)"
    r"|any ?time|likewise|you too|cheers|if you (have|need))\b"
    r"|谢|客气|不用|再见|辛苦|荣幸|乐意|很高兴|随时|祝你|祝您|如果.*(问题|需要)",
    re.IGNORECASE,
)


def is_courtesy(text: str) -> bool:
    """Whether every clause is a polite formula, or a word or two beside one."""
    if len(text) > _LONGEST_COURTESY or re.search(r"\d", text) or not _COURTESY.search(text):
        return False
    return all(_COURTESY.search(clause) or _is_aside(clause.strip()) for clause in _CLAUSE_END.split(text))


def _is_aside(clause: str) -> bool:
    return len(clause.split()) <= 2 if clause.isascii() else len(clause) <= 3
