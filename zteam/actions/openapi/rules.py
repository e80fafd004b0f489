"""The JSON Schema that an operation's arguments are validated against. It stands alone, so a cassette can hold it."""

import json
from typing import Any, NamedTuple

from zteam.actions.openapi.schemas import Level, Schemas


class _Definition(NamedTuple):
    rule: dict[str, Any]
    uses: list[str]
    characters: int


class Rules:
    """Writes rules for one specification. What is reached by a reference becomes a definition, and so may recur."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._names: dict[str | int, str] = {}
        self._levels: dict[str, Level] = {}
        self._definitions: dict[str, _Definition] = {}

    def rule_for(self, schema: Any) -> dict[str, Any]:
        """The whole rule for a value, with each definition that it needs."""
        pending: list[str] = []
        rule, definitions = self._written(self._schemas.level_of(schema), pending), {}
        self._schemas.specification.count_text(len(json.dumps(rule)))
        while pending:
            if (name := pending.pop()) not in definitions:
                definitions[name], uses, characters = self._definition(name)
                self._schemas.specification.count_text(characters)
                pending += uses
        return rule | {"$defs": definitions} if definitions else rule

    def _definition(self, name: str) -> _Definition:
        if name not in self._definitions:
            uses: list[str] = []
            rule = self._written(self._levels[name], uses)
            self._definitions[name] = _Definition(rule, uses, len(json.dumps(rule)))
        return self._definitions[name]

    def _inner(self, schema: Any, uses: list[str]) -> Any:
        if isinstance(schema, bool):
            return schema
        level = self._schemas.level_of(schema)
        is_leaf = not (level.properties or level.options or level.items or level.others or "enum" in level.keywords)
        if is_leaf or schema.keys().isdisjoint(("$ref", "allOf", "anyOf", "oneOf")):
            return self._written(level, uses)
        is_bare = schema.keys() - {"description"} == {"$ref"}
        name = self._names.setdefault(schema["$ref"] if is_bare else id(schema), str(len(self._names)))
        self._levels[name] = level
        uses.append(name)
        return {"$ref": f"#/$defs/{name}"}

    def _written(self, level: Level, uses: list[str]) -> dict[str, Any]:
        rule, writable = dict(level.keywords), self._schemas.writable(level)
        self._schemas.specification.count_text(len(rule.get("pattern", "")) + len(rule.get("format", "")))
        if level.properties:
            rule["properties"] = {
                name: self._inner(each, uses) if name in writable else {} for name, each in level.properties.items()
            }
        if required := [name for name in level.required if name in writable or name not in level.properties]:
            rule["required"] = required
        if level.options:
            rule["anyOf"] = [self._inner(each, uses) for each in level.options]
        for keyword, schema in (("items", level.items), ("additionalProperties", level.others)):
            if schema is not None:
                rule[keyword] = self._inner(schema, uses)
        return {"if": {"type": "null"}, "else": rule} if level.is_nullable else rule
