"""What a job's tools work on, and the facts that a careful user would declare about them."""

from collections.abc import Callable
from copy import deepcopy
from typing import Annotated, Any, ClassVar, Self, TypeVar

Record = dict[str, Any]
State = dict[str, dict[Any, Record]]  # by table, then by key
_Tool = TypeVar("_Tool", bound=Callable[..., Any])

MUST_EXIST = object()
Known = Annotated[str, MUST_EXIST]  # an id, address or path that cannot be made up
KnownInt = Annotated[int, MUST_EXIST]


def changes(tool: _Tool) -> _Tool:
    """Marks a tool that alters the world. The others only read."""
    vars(tool)["changes"] = True
    return tool


class World:
    """One task's own copy of the data. A job's subclass has the tools as methods."""

    START: ClassVar[State] = {}

    def __init__(self) -> None:
        self.data = deepcopy(self.START)
        self.results: list[str] = []  # of each call so far, errors included

    def state(self) -> State:
        return deepcopy(self.data)

    def copy(self) -> Self:
        """The data as it is now, to try a change on."""
        other = type(self)()
        other.data = deepcopy(self.data)
        return other

    def add(self, table: str, **record: Any) -> int:
        key = max([*self.data[table], *self.START[table]], default=0) + 1
        self.data[table][key] = record
        return int(key)

    def rows(self, table: str, key: str = "id") -> list[Record]:
        return [{key: each, **deepcopy(record)} for each, record in self.data[table].items()]


def table(columns: str, *rows: tuple[Any, ...]) -> dict[Any, Record]:
    """Each row is its key, then the columns."""
    return {key: dict(zip(columns.split(), values, strict=True)) for key, *values in rows}


def pick(record: Record, columns: str) -> Record:
    return {name: record[name] for name in columns.split()}


def matches(query: str, *fields: Any) -> bool:
    """A plain search: every word of the query is somewhere in the fields."""
    text = " ".join(map(str, fields)).casefold()
    return all(word in text for word in query.casefold().split())
