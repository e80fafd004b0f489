"""Telling an answer that gives a value from one that only mentions it, among guesses or beside a correction.

This goes by the shape of the text. Conjunctions count as punctuation, and no other word has a meaning here.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from zteam.evaluation.notation import BULLET, HAN
from zteam.evaluation.words import Word, words_in

_OR = r"\bor\b|或(?!许)[者是]?|还是"
_AND = r"\b(?:and|but)\b|和"
_BREAK = re.compile(rf"((?:[,;!?。、|\n(){BULLET}]\s*|\.(?!\d)\s*|\s*(?:{_OR}|{_AND}))+)", re.IGNORECASE)
_CHOICE = rf"(?:{_OR}|[/、])"
_MARKS = r"[^\w.!?。\n]*"
_CHOICE_BEFORE = re.compile(rf"\w\W*(?:[/、]|(?:{_OR})(?: \w+|[{HAN}]{{0,3}})){_MARKS}$", re.IGNORECASE)
_CHOICE_AFTER = re.compile(rf"[{HAN}]?{_MARKS}{_CHOICE}\W*\w", re.IGNORECASE)
_WORDS_AS_A_CHOICE = re.compile(rf"\s*(?:{_OR})\s*[^\W\d]", re.IGNORECASE)
_RANGE = re.compile(r"[-–—:/]|\s*[~〜]\s*")
_OPERATOR = re.compile(r"[\s)]*(?:[+*×÷^]|\s[-x/]\s)[\s(]*")
_CODE = r"(?:[A-Z]\d+|[A-H])"
_LIST_WORDS = {"and", "to", "和", "到", "至"}
_REACH = 200  # in characters. Text further from a value is not about it


@dataclass(frozen=True)
class _Clause:
    opening: str  # the punctuation or conjunction before it
    words: list[Word]

    @property
    def frame(self) -> set[str]:
        """What it says apart from its numbers."""
        return {each.key for each in self.words if not each.quantity}


@dataclass(frozen=True)
class Mention:
    """The place `words[start:stop]` at which an answer holds the expected value. `asked` is the task's words."""

    text: str
    words: Sequence[Word]
    start: int
    stop: int
    asked: Sequence[Word]

    def is_contested(self) -> bool:
        """Whether the answer offers something else in its place."""
        numbers = [index for index in range(self.start, self.stop) if self.words[index].quantity]
        if numbers == [self.start]:  # an amount, perhaps with its unit
            after = self._text_around(self.start, self.stop)[1]
            return self.has_a_rival_number(self.start) or bool(_WORDS_AS_A_CHOICE.match(after))
        return self._is_one_choice() or self._is_in_a_list() or self._has_a_parallel() or self._is_an_altered_echo()

    def has_a_rival_number(self, index: int, *, may_follow_working: bool = False) -> bool:
        """Whether the number before or after the one at `index` competes with it."""
        for step in (-1, 1):
            if (other := self._next_number(index, step)) is None:
                continue
            ours, theirs, gap = self.words[index], self.words[other], self._gap(index, other)
            if _OPERATOR.fullmatch(gap):
                return True
            if re.search("[=≈]", gap) or _value(ours) == _value(theirs):
                continue
            is_a_choice = re.search(_CHOICE, gap, re.IGNORECASE) and _length(words_in(gap)) <= 3
            if (is_a_choice and not re.match(r"\W*/\w", gap)) or _RANGE.fullmatch(gap):  # not $35/month
                return True
            is_listed = self._are_listed(index, other)
            further = ((other, self._next_number(other, step)), (index, self._next_number(index, -step)))
            if is_listed and any(third is not None and self._are_listed(each, third) for each, third in further):
                return True
            is_quoted = _value(theirs) in self._asked_values and _value(ours) not in self._asked_values
            if is_quoted or not _could_replace(theirs, ours):
                continue
            if is_listed or self._are_parallel(index, other, 0 if may_follow_working else 1):
                return True
        return False

    def _next_number(self, index: int, step: int) -> int | None:
        nearby = range(index + step, min(max(index + step * _REACH // 5, -1), len(self.words)), step)
        return next((each for each in nearby if self.words[each].quantity), None)

    def _gap(self, one: int, other: int) -> str:
        return self.text[self.words[min(one, other)].end : self.words[max(one, other)].start]

    def _are_listed(self, one: int, other: int) -> bool:
        """Whether only punctuation and the unit that both have stand between two numbers."""
        between = [each.key for each in self.words[min(one, other) + 1 : max(one, other)]]
        unit = [each for each in between if each not in _LIST_WORDS]
        following = self.words[max(one, other) + 1 :][: len(unit)]
        return not unit or (len(unit) <= 2 and unit == [each.key for each in following])

    def _are_parallel(self, index: int, other: int, most_added: int) -> bool:
        """Whether two numbers of one unit stand in clauses that say the same, as in "It is not 3, it is 4"."""
        if not _BREAK.search(self._gap(index, other)):
            return False
        (lead, tail), (their_lead, their_tail) = (self._around(each, each + 1) for each in (index, other))
        units = {each.key for each in (*tail[0].words[:1], *their_tail[0].words[:1])}
        ours, theirs = lead[-1].frame | tail[0].frame, their_lead[-1].frame | their_tail[0].frame
        if len(units) > 1 or self._only_ours_is_on_topic(ours, theirs):
            return False
        ours, theirs = ours - units, theirs - units
        if ours & theirs:
            return min(len(ours - theirs), len(theirs - ours)) <= most_added
        has_a_label = self._gap(index, other).rstrip().endswith(":")
        is_an_afterthought = len(theirs if other > index else ours) <= 1 and not has_a_label
        return is_an_afterthought and (bool(most_added) or _BREAK.findall(self._gap(index, other))[-1][0] == ",")

    def _is_one_choice(self) -> bool:
        before, after = self._text_around(self.start, self.stop)
        return bool(_CHOICE_BEFORE.search(before) or _CHOICE_AFTER.match(after))

    def _is_in_a_list(self) -> bool:
        """Whether it is one of three like items, or of two that a conjunction or bullets join."""
        before, after = self._clauses
        items, joints = 1, list[str]()
        if not before[-1].words:
            for clause, following in zip(before[-2::-1], before[::-1], strict=False):
                if _ends_a_sentence(following.opening) or not (size := self._size_of_last_item(clause)):
                    break
                items, joints = items + 1, [*joints, following.opening]
                if size < len(clause.words):  # it leads in to the list
                    break
        if not after[0].words:
            for clause in after[1:]:
                if _ends_a_sentence(clause.opening) or not 0 < self._size_of_last_item(clause) == len(clause.words):
                    break
                items, joints = items + 1, [*joints, clause.opening]
        is_set_apart = self._is_a_name or not before[-1].words
        is_a_pair = is_set_apart and any(re.search(f"{_AND}|{BULLET}", each) for each in joints)
        return items > 2 or is_a_pair or self._is_beside_a_like_code()

    def _is_beside_a_like_code(self) -> bool:
        """As in "A B C D" or "A17 B4"."""
        before, after = self._text_around(self.start, self.stop)
        is_a_code = len(self._own.words) == 1 and re.fullmatch(_CODE, self._own.words[0].text)
        return bool(is_a_code and (re.search(rf"\b{_CODE}[, ]+$", before) or re.match(rf"[, ]+{_CODE}\b", after)))

    def _has_a_parallel(self) -> bool:
        """Whether a clause beside it says the same of another value, as in "It is not Paris, it is Lyon"."""
        before, after = self._clauses
        if after[0].words or not (ours := before[-1].frame):
            return False
        for clause in (*(earlier := before[-2:-1]), *after[1:2]):
            if not (size := self._size_of_last_item(clause)):
                continue
            lead, item = _Clause("", clause.words[:-size]), _Clause("", clause.words[-size:])
            if item.frame == self._own.frame or (item.frame <= self._asked_keys and not self._is_an_echo):
                continue
            if self._only_ours_is_on_topic(ours, lead.frame):
                continue
            is_framed_alike = lead.words and lead.words[-1].key in ours
            if is_framed_alike and min(len(ours - lead.frame), len(lead.frame - ours)) <= 1:
                return True
            is_an_afterthought = len(ours) == 1 and clause in earlier
            if self._is_a_name and is_an_afterthought and not ours <= self._asked_keys:
                return True
        return False

    def _is_an_altered_echo(self) -> bool:
        """Whether it repeats the task's own words with a new one before them, as "not refundable" does."""
        lead = self._clauses[0][-1].words
        if self._is_a_name or not (lead and self._is_an_echo) or lead[-1].key in self._asked_keys:
            return False
        is_an_option = any(re.fullmatch(r"or|或", each) for each in self._asked_keys) or {*"还是"} <= self._asked_keys
        return not (is_an_option or self.text[: self.words[self.start].start].rstrip().endswith(":"))

    def _only_ours_is_on_topic(self, ours: set[str], theirs: set[str]) -> bool:
        """Whether two clauses have different subjects, and the task asked about ours."""
        return bool(ours - theirs and theirs - ours) and ours - theirs <= self._asked_keys

    def _size_of_last_item(self, clause: _Clause) -> int:
        """How many words at the clause's end look like the expected value: a name, or as many of the same script."""
        size, frame = 0, self._clauses[0][-1].frame
        for count, word in enumerate(reversed(clause.words if self._is_a_name else ()), 1):
            is_capitalised = word.text[0].isupper()
            is_a_link = size == count - 1 and bool(size or word.quantity)  # as in "Band of Brothers" and "Apollo 11"
            if word.key in frame or not (is_capitalised or is_a_link):
                break
            size = count if is_capitalised else size
        shape = list(map(_script, self._own.words))
        is_alike = list(map(_script, clause.words[-len(shape) :])) == shape
        return size or len(shape) * (is_alike and (not self._is_a_name or len(clause.words) == len(shape)))

    def _text_around(self, start: int, stop: int) -> tuple[str, str]:
        first, last = self.words[start].start, self.words[stop - 1].end
        return self.text[max(first - _REACH, 0) : first], self.text[last : last + _REACH]

    def _around(self, start: int, stop: int) -> tuple[list[_Clause], list[_Clause]]:
        """The clauses before and after these words. The two that touch them are the rest of their own clause."""
        before, after = self._text_around(start, stop)
        return _clauses_in(before), _clauses_in(after)

    @cached_property
    def _clauses(self) -> tuple[list[_Clause], list[_Clause]]:
        return self._around(self.start, self.stop)

    @cached_property
    def _own(self) -> _Clause:
        return _Clause("", list(self.words[self.start : self.stop]))

    @cached_property
    def _asked_keys(self) -> set[str]:
        return {each.key for each in self.asked}

    @cached_property
    def _asked_values(self) -> set[object]:
        return set(map(_value, self.asked))

    @property
    def _is_a_name(self) -> bool:
        return self._own.words[0].text[0].isupper()

    @property
    def _is_an_echo(self) -> bool:
        own, asked = (" ".join(each.key for each in words) for words in (self._own.words, self.asked))
        return f" {own} " in f" {asked} "


def _clauses_in(text: str) -> list[_Clause]:
    parts = ["", *_BREAK.split(text)]
    return [_Clause(opening, words_in(words)) for opening, words in zip(parts[::2], parts[1::2], strict=True)]


def _ends_a_sentence(opening: str) -> bool:
    return BULLET not in opening and bool(re.search("[.!。]", opening))


def _script(word: Word) -> str:
    return "number" if word.quantity else "han" if re.match(f"[{HAN}]", word.text) else "letters"


def _length(words: Sequence[Word]) -> float:
    """In words, of which a Chinese character is about half."""
    return sum(0.5 if _script(each) == "han" else 1 for each in words)


def _value(word: Word) -> object:
    return word.quantity and word.quantity.value


def _could_replace(one: Word, other: Word) -> bool:
    """Whether two numbers are of one kind and of a like size, as two guesses are and a year and a count are not."""
    assert one.quantity and other.quantity
    small, large = sorted(abs(each.value) for each in (one.quantity, other.quantity))
    kinds = {(each.currency, each.power < 0) for each in (one.quantity, other.quantity)}
    return len(kinds) == 1 and large <= 10 * (small or 1)
