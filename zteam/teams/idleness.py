"""Telling a contribution from members thanking each other. In doubt, it is a contribution."""

import re
from collections.abc import Iterable

_LONGEST_COURTESY = 300
_FORMULA = re.compile(
    r"\b(thanks?|welcome|pleasure|no (problem|worries)|glad|happy to|any ?time|appreciated?|(good)?bye|take care"
    r"|feel free|let me know|likewise|you too|cheers|(great|nice|good|wonderful) (day|job|work))\b"
    r"|谢谢|感谢|多谢|不客气|别客气|不用客气|太客气|不用谢|再见|辛苦|荣幸|乐意|很高兴|随时|祝[你您]"
)
_POLITE_WORDS = """
    a again all always am an and any anything appreciate appreciated are as ask assist assistance at be been can
    collaborating collaboration could day do don else everyone everything excellent for free further good great had
    have hear help helped helpful helping here hesitate how i if indeed is it just kind kindness know lot lovely m many
    me mine more most much my need nice of once out questions re reach really rest s service so support t team that the
    there to too truly us very was we well with wonderful words work working you your yours
"""
_POLITE_ENGLISH = frozenset(_POLITE_WORDS.split())
_POLITE_CHINESE = re.compile(
    "非常|十分|再次|大家|各位|帮助|帮到|帮忙|支持|配合|合作|如果|还有|其他|任何|问题|需要|欢迎|联系|告诉|愉快|顺利|一切|生活|工作|服务|应该"
    "|[你您我们的了也能请有找问和与为是这做啦哦啊呀]"
)


def is_courtesy(text: str, names: Iterable[str]) -> bool:
    """Whether it has a polite formula, and otherwise only polite words and members' names."""
    if len(text) > _LONGEST_COURTESY:
        return False
    rest, formulas = _FORMULA.subn(" ", text.casefold())
    known = _POLITE_ENGLISH.union(*(re.findall(r"\w+", _POLITE_CHINESE.sub(" ", name.casefold())) for name in names))
    return bool(formulas) and all(word in known for word in re.findall(r"\w+", _POLITE_CHINESE.sub(" ", rest)))
