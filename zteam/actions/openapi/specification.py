"""A specification's parts, with their references followed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from zteam.commons.errors import ConfigError

T = TypeVar("T")

MAX_PARTS = 2_000_000
_LONGEST_CHAIN = 100
_CHARACTERS_AS_ONE_PART = 50
_KINDS: dict[type, str] = {dict: "a mapping", list: "a list", str: "text"}


class Unusable(Exception):
    """Why an operation cannot be offered. The rest of the specification may still be."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Name the place in any `Unusable` that the block raises."""
    try:
        yield
    except Unusable as problem:
        raise Unusable(f"{place}: {problem}") from None


def part(owner: dict[str, Any], key: str, kind: type[T]) -> T:
    """The value of `key`, or an empty one if there is none."""
    value = owner.get(key)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise Unusable(f'"{key}" must be {_KINDS[kind]}')
    return value


class Specification:
    """A document, in which references are looked up. None of them can lead outside it."""

    def __init__(self, document: dict[str, Any], label: str) -> None:
        self.document, self.label = document, label
        # This registry has the one document, and no way to retrieve another.
        self._resolver = Registry[Any]().with_resource("", Resource.opaque(document)).resolver()
        self._parts = 0

    def target_of(self, reference: Any) -> Any:
        if not isinstance(reference, str):
            raise Unusable('"$ref" must be text')
        if not reference.startswith("#"):
            raise Unusable(
                f"the reference {reference[:200]} leads outside the specification, and zteam follows none that does. "
                "Bundle the specification into one file"
            )
        try:
            return self._resolver.lookup(reference).contents
        except (Unresolvable, ValueError, TypeError):
            raise Unusable(f"the reference {reference[:200]} leads nowhere") from None

    def resolved(self, value: Any) -> dict[str, Any]:
        """The mapping that `value` is or refers to. What stands beside a reference overrides its target."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(value, dict):
                raise Unusable("it must be a mapping")
            self.count(len(value))
            if "$ref" not in value:
                return value
            target, beside = self.target_of(value["$ref"]), {key: value[key] for key in value if key != "$ref"}
            value = target | beside if isinstance(target, dict) else target
        raise Unusable(f"its references go round in a circle, or through more than {_LONGEST_CHAIN} steps")

    def count(self, parts: int) -> None:
        """Note work that was done, since references let a small document stand for a vast one."""
        self._parts += parts
        if self._parts > MAX_PARTS:
            raise ConfigError(
                f"{self.label} has more than {MAX_PARTS:,} parts once its references are followed. "
                "Choose fewer operations with only=[...]."
            )

    def count_text(self, characters: int) -> None:
        self.count(1 + characters // _CHARACTERS_AS_ONE_PART)
