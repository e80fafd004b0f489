"""OpenAPI's schemas, one level at a time and in one dialect."""

from dataclasses import dataclass, field
from typing import Any

from zteam.actions.openapi.specification import Specification, Unusable, part

_DEEPEST = 100
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_BOUNDS: tuple[str, ...] = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_BOUNDS += tuple(f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties"))
# Any other keyword is left to the service, as is one whose value is of another type.
_KEYWORDS: dict[str, tuple[type, ...]] = dict.fromkeys(_BOUNDS, (int, float)) | {
    "enum": (list,),
    "format": (str,),
    "pattern": (str,),
    "uniqueItems": (bool,),
}


@dataclass
class Level:
    """One level of a schema, with its references followed and its `allOf` merged. What lies below is as written."""

    keywords: dict[str, Any] = field(default_factory=dict)  # those that hold no schema. "type" is never null
    properties: dict[str, Any] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    options: list[Any] = field(default_factory=list)  # of oneOf too, whose options often overlap by mistake
    items: Any = None
    others: Any = None  # additionalProperties
    description: str = ""
    is_nullable: bool = False
    is_read_only: bool = False
    is_file: bool = False

    def add(self, other: "Level") -> None:
        """Take on what `other` says. Where both say something, `other` wins."""
        self.keywords |= other.keywords
        for name, schema in other.properties.items():
            earlier = self.properties.get(name)
            only_adds = isinstance(earlier, dict) and isinstance(schema, dict) and not _has_schemas(schema)
            self.properties[name] = earlier | schema if only_adds else schema
        self.required = list(dict.fromkeys(self.required + other.required))
        self.options = other.options or self.options
        self.items = self.items if other.items is None else other.items
        self.others = self.others if other.others is None else other.others
        self.description = other.description or self.description
        self.is_nullable |= other.is_nullable
        self.is_read_only |= other.is_read_only
        self.is_file |= other.is_file


class Schemas:
    """Reads each schema of a specification once."""

    def __init__(self, specification: Specification) -> None:
        self.specification = specification
        self._known: dict[int, tuple[Any, Level]] = {}  # the schema is kept so that its id stays its own
        self._open: set[int] = set()

    def level_of(self, schema: Any) -> Level:
        # A schema may be a part of itself, as a subtype is when its base lists it as an option.
        if schema is None or isinstance(schema, bool) or id(schema) in self._open:
            return Level()
        if not isinstance(schema, dict):
            raise Unusable(f"a schema must be a mapping, and this one is {str(schema)[:40]!r}")
        if id(schema) not in self._known:
            if len(self._open) > _DEEPEST:
                raise Unusable(f"a schema is built of others more than {_DEEPEST} levels deep")
            self._open.add(id(schema))
            try:
                self._known[id(schema)] = schema, self._merged(schema)
            finally:
                self._open.remove(id(schema))
        return self._known[id(schema)][1]

    def writable(self, level: Level) -> dict[str, Any]:
        """The properties that a request may hold."""
        self.specification.count(len(level.properties))
        return {name: each for name, each in level.properties.items() if not self.level_of(each).is_read_only}

    def _merged(self, schema: dict[str, Any]) -> Level:
        own, parts = _own_level(schema), list(part(schema, "allOf", list))
        if "$ref" in schema:
            self.specification.resolved({"$ref": schema["$ref"]})  # refuses a circle of bare references
            parts.insert(0, self.specification.target_of(schema["$ref"]))
        if len(own.options) == 1:
            parts.append(own.options.pop())
        merged = Level()
        for each in (*map(self.level_of, parts), own):
            merged.add(each)
            self.specification.count(1 + len(each.properties) + len(merged.required))
        return merged


def _own_level(schema: dict[str, Any]) -> Level:
    """What the schema says by itself, without its parts."""
    keywords = {name: value for name, value in schema.items() if type(value) in _KEYWORDS.get(name, ())}
    if "const" in schema:
        keywords["enum"] = [schema["const"]]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if schema.get(exclusive) is True and bound in keywords:  # as 3.0 writes it
            keywords[exclusive] = keywords.pop(bound)
    named = _types_named_by(schema)
    if types := [each for each in _TYPES if each in named and each != "null"]:
        keywords["type"] = types[0] if len(types) == 1 else types
    values = keywords.pop("enum", [])
    if given := [each for each in values if each is not None]:
        # In YAML, `enum: [1, 2]` is a common slip for a string's values.
        keywords["enum"] = [str(each) if types == ["string"] and type(each) in (int, float) else each for each in given]
    listed = part(schema, "oneOf", list) or part(schema, "anyOf", list)
    options = [each for each in listed if not (isinstance(each, dict) and _types_named_by(each) == ["null"])]
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    return Level(
        keywords,
        part(schema, "properties", dict),
        [each for each in required if isinstance(each, str)],
        options,
        None if "prefixItems" in schema or isinstance(schema.get("items"), list) else schema.get("items"),
        True if "patternProperties" in schema else schema.get("additionalProperties"),
        str(schema.get("description") or ""),
        is_nullable=schema.get("nullable") is True or "null" in named or None in values or len(options) < len(listed),
        is_read_only=schema.get("readOnly") is True,
        is_file=schema.get("format") == "binary" or schema.get("contentMediaType") == "application/octet-stream",
    )


def _types_named_by(schema: dict[str, Any]) -> list[str]:
    """In lower case, and with null also where YAML had it without quotes."""
    written = schema.get("type", [])
    return [str(each or "null").strip().lower() for each in (written if isinstance(written, list) else [written])]


def _has_schemas(schema: dict[str, Any]) -> bool:
    return not schema.keys().isdisjoint(("$ref", "allOf", "anyOf", "oneOf", "properties", "items"))
