"""The same worlds behind another common kind of tool: one named for what it takes, which returns a whole record."""

import json
from collections.abc import Callable
from typing import Any

from worlds import LENGTH, World, make_tool


class RecordWorld(World):
    def chain_tools(self) -> list[Callable[..., str]]:
        find = make_tool(f"search_{self.keys[0]}s", ["name"], self.say("find", self.labels[0]), self._search)
        return [find, *(self._reader(at, at + 1, self._getter(at)) for at in range(LENGTH))]

    def other_tools(self) -> list[Callable[..., str]]:
        listing, _, move = super().other_tools()
        return [listing, self._reader(6, 7, self._measure), move]

    def desk(self, at: int) -> tuple[str, str]:
        return (f"{self.keys[at - 1]}_desk", self.labels[at - 1]) if at else ("front_desk", self.labels[0])

    def _search(self, name: str) -> str:
        rows = [row for row, each in enumerate(self.names) if each.casefold() == name.casefold()]
        return _as_json([{"id": self.chains[row][0], "name": name, "from": self.homes[row]} for row in rows])

    def _reader(self, of: int, holds: int, look_up: Callable[[str], str]) -> Callable[..., str]:
        def read(code: str) -> str:
            value = look_up(code)
            if value == self.say("unknown", self.labels[of], code):
                return value
            held = {self.keys[holds]: int(value)} if value.isdigit() else {f"{self.keys[holds]}_id": value}
            return _as_json({"id": code, **held, "status": "active"})

        description = self.say("record", self.labels[of], self.labels[holds])
        return make_tool(f"get_{self.keys[of]}", [f"{self.keys[of]}_id"], description, read)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
