"""What a model is shown of an operation: short descriptions, and as much of its schemas as a small model can read."""

import html
import re
from typing import Any

from zteam.actions.openapi.schemas import Schemas

LONGEST_DESCRIPTION = 240
_LONGEST_NOTE, _LONGEST_INNER_NOTE = 120, 60
_MOST_INNER_PARTS = 40  # of one operation
_MOST_VALUES = 30  # of an enum. The rest are named when the model gets it wrong
_DEEPEST = 4
_PARTS_FOR_ONE_OUTLINE = 10  # shortening a description is slow
_SHOWN = ("type", "minimum", "maximum")
_SHOWN_FORMATS = ("date", "email", "uri", "uuid")
_SCALARS = ("string", "integer", "number", "boolean")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_MARKUP = re.compile(r"</?(?:p|a|b|i|br|em|strong|code|ul|ol|li|div|span)\b[^<>]*>|\*\*|`")
_SENTENCE_END = re.compile(r"(?<!\.\w)[.!?](?= )|[。！？]")  # not the last dot of an abbreviation such as e.g.


class _TooLarge(Exception):
    pass


def brief(text: str, most: int) -> str:
    """The text's first sentences, on one line and without markup."""
    line = " ".join(html.unescape(_MARKUP.sub("", _LINK.sub(r"\1", text[: 20 * most]))).split())
    if len(line) <= most:
        return line
    ends = [found.end() for found in _SENTENCE_END.finditer(line, 0, most + 1) if found.end() <= most]
    return line[: ends[-1]] if ends else line[: most - 1].rsplit(" ", 1)[0] + "…"


def outlines(described: dict[str, tuple[Any, str]], schemas: Schemas) -> dict[str, dict[str, Any]]:
    """For each name's schema and description, a schema without references. All go as deep as they can together."""
    for depth in range(_DEEPEST, 0, -1):
        try:
            return _Outliner(schemas).each_of(described, depth)
        except _TooLarge:
            continue
    return _Outliner(schemas).each_of(described, 0)


class _Outliner:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas, self._parts = schemas, 0

    def each_of(self, described: dict[str, tuple[Any, str]], depth: int) -> dict[str, dict[str, Any]]:
        return {name: self._outline(schema, depth, (), about) for name, (schema, about) in described.items()}

    def _outline(self, schema: Any, depth: int, above: tuple[int, ...], about: str = "") -> dict[str, Any]:
        level = self._schemas.level_of(schema)
        self._schemas.specification.count(_PARTS_FOR_ONE_OUTLINE)
        shown = {name: level.keywords[name] for name in _SHOWN if name in level.keywords}
        note = brief(about or level.description, _LONGEST_INNER_NOTE if above else _LONGEST_NOTE)
        if 0 < len(level.keywords.get("enum", ())) <= _MOST_VALUES:
            shown["enum"] = level.keywords["enum"]
        if level.keywords.get("format") in _SHOWN_FORMATS and shown.get("type") == "string":
            shown["format"] = level.keywords["format"]
        elif level.keywords.get("format") == "date-time":  # zteam's usual form has no seconds or zone
            note = f"{note} (YYYY-MM-DDTHH:MM:SSZ)".lstrip()
        inside, is_recurring = (*above, id(schema)), id(schema) in above
        if level.properties:
            shown["type"] = "object"
            if depth and not is_recurring:
                writable = self._schemas.writable(level)
                shown["properties"] = {name: self._inner(each, depth - 1, inside) for name, each in writable.items()}
                shown["required"] = [name for name in level.required if name in writable]
                shown |= {"additionalProperties": True} if level.others or level.options else {}
        elif level.options and depth and not is_recurring:
            shown = {"anyOf": [self._inner(each, depth - 1, inside) for each in level.options]}
        elif level.items:
            shown["type"] = "array"
            item = self._schemas.level_of(level.items)
            if item.keywords.get("type") in _SCALARS and not item.items:
                shown["items"] = self._outline(level.items, 0, inside)
            elif depth and not is_recurring:
                shown["items"] = self._inner(level.items, depth - 1, inside)
        if level.is_nullable and above and shown:
            shown = or_null(shown)
        return shown | {"description": note} if note else shown

    def _inner(self, schema: Any, depth: int, above: tuple[int, ...]) -> dict[str, Any]:
        self._parts += 1
        if self._parts > _MOST_INNER_PARTS:
            raise _TooLarge
        return self._outline(schema, depth, above)


def or_null(outline: dict[str, Any]) -> dict[str, Any]:
    """The outline, admitting null too."""
    bare = {name: value for name, value in outline.items() if name != "description"}
    options = {"anyOf": [*bare.get("anyOf", [bare]), {"type": "null"}]} if bare else {}
    return options | {name: value for name, value in outline.items() if name == "description"}
