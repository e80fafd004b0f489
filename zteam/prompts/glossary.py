"""Finding English nouns in a Chinese task. Tools have English names, so their descriptions serve as the dictionary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

_PHRASE = "(?:(?![的查把])[\u4e00-\u9fff])+"
_LONGEST_TERM = 6
_LONGEST_READ = 100


class Glossary:
    def __init__(self, tools: Iterable[tuple[frozenset[str], str]]) -> None:
        """Each tool is the nouns in its name and parameters, and its description."""
        self._terms = _terms_by_noun(frozenset(tools))

    def found_in(self, text: str) -> dict[str, str]:
        """The nouns that the text names, each with its word for it."""
        found = {noun: next((term for term in terms if term in text), "") for noun, terms in self._terms.items()}
        return {noun: term for noun, term in found.items() if term}

    def term_for(self, noun: str) -> str:
        return next(iter(self._terms.get(noun, ())), noun)

    def ending(self, text: str) -> set[str]:
        return {noun for noun, terms in self._terms.items() if text.endswith(terms)}


@lru_cache(maxsize=64)
def _terms_by_noun(tools: frozenset[tuple[frozenset[str], str]]) -> dict[str, tuple[str, ...]]:
    """A noun's terms, longest first, are in the description of every tool that has the noun, and of no other."""
    described, uses = defaultdict[str, list[set[str]]](list), Counter[str]()
    for nouns, description in tools:
        terms = _terms_in(description)
        uses.update(terms)
        for noun in nouns if terms else ():
            described[noun].append(terms)
    glossary = {}
    for noun, own in described.items():
        shared = [term for term in set.intersection(*own) if uses[term] == len(own)]
        words = [term for term in shared if len(term) > 1] or shared
        glossary[noun] = tuple(sorted(words, key=lambda term: (-len(term), term)))
    return glossary


def _terms_in(description: str) -> set[str]:
    phrases = re.findall(_PHRASE, description[:_LONGEST_READ])
    return {each[at : at + size] for each in phrases for at in range(len(each)) for size in range(1, _LONGEST_TERM + 1)}
