"""An operation's parameters and the fields of its body, as one flat set of arguments."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from zteam.actions.openapi.encoding import FORM, MULTIPART, VARIABLE, is_json
from zteam.actions.openapi.headers import HEADER_NAME
from zteam.actions.openapi.names import as_name, unused
from zteam.actions.openapi.outlines import or_null, outlines
from zteam.actions.openapi.rules import Rules
from zteam.actions.openapi.schemas import Level, Schemas
from zteam.actions.openapi.specification import Unusable, at, part

MAX_ARGUMENTS = 1000
# By place, with the default first. An earlier place keeps its name when two clash.
_STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "body": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form",),
}


@dataclass
class _Input:
    place: str
    name: str  # as it is sent. The whole body has none
    schema: Any
    is_required: bool
    description: str = ""
    sending: dict[str, Any] = field(default_factory=dict)  # its style, and a parameter's rule


class Inputs:
    """Flattens the operations of one specification. `is_reserved(place, name)` says what a model may not set."""

    def __init__(self, schemas: Schemas, is_reserved: Callable[[str, str], bool]) -> None:
        self._specification, self._schemas, self._rules = schemas.specification, schemas, Rules(schemas)
        self._is_reserved = is_reserved

    def of(self, path: str, shared: dict[str, Any], operation: dict[str, Any]) -> dict[str, Any]:
        """The `schema` that a model is shown, how each of its `arguments` is sent, and what the `body` must be."""
        inputs = list(self._parameters(path, [*part(shared, "parameters", list), *part(operation, "parameters", list)]))
        with at("requestBody"):
            body, fields = self._body(self._specification.resolved(operation.get("requestBody") or {}))
        if len(inputs) + len(fields) > MAX_ARGUMENTS:
            raise Unusable(f"it has more than {MAX_ARGUMENTS:,} parameters and fields")
        self._specification.count_text(sum(len(each.name) for each in (*inputs, *fields)) + len(path))
        named = _named([*inputs, *fields])
        shown = outlines({name: (each.schema, each.description) for name, each in named.items()}, self._schemas)
        arguments = {name: {"in": each.place, "name": each.name, **each.sending} for name, each in named.items()}
        for name, each in named.items():
            if each.place == "body" and is_json(body["type"]) and self._schemas.level_of(each.schema).is_nullable:
                shown[name], arguments[name]["nullable"] = or_null(shown[name]), True
        required = [name for name, each in named.items() if each.is_required]
        schema = {"properties": shown, "required": required, "additionalProperties": "closed" in body}
        return {"schema": schema, "arguments": arguments, "body": body}

    def _parameters(self, path: str, written: list[Any]) -> Iterator[_Input]:
        variables = VARIABLE.findall(path)
        declared: dict[tuple[str, str], dict[str, Any]] = {
            ("path", name): {"schema": {"type": "string"}} for name in variables
        }
        for number, each in enumerate(written, 1):
            with at(f"parameter {number}"):
                parameter = self._specification.resolved(each)
                place, name = part(parameter, "in", str), str(parameter.get("name") or "")
                if not name or place == "body" or place not in _STYLES:
                    raise Unusable('it needs a "name", and an "in" that is path, query, header or cookie')
                if place in ("header", "cookie") and not HEADER_NAME.fullmatch(name):
                    raise Unusable(f"{name!r} cannot be the name of a {place}")
                declared[place, name] = parameter
        in_query = [name for place, name in declared if place == "query"]
        for (place, name), parameter in declared.items():
            if (place != "path" or name in variables) and not self._is_reserved(place, name):
                with at(f'parameter "{name}"'):
                    yield self._parameter(place, name, parameter, in_query)

    def _parameter(self, place: str, name: str, parameter: dict[str, Any], in_query: list[str]) -> _Input:
        schema, sending = parameter.get("schema"), _style_of(parameter, place)
        for media_type, content in list(part(parameter, "content", dict).items())[:1]:
            schema = self._specification.resolved(content or {}).get("schema")
            sending |= {"json": True} if is_json(media_type) else {}
        rule, level = self._rules.rule_for(schema), self._schemas.level_of(schema)
        is_simple = level.keywords.get("type") in ("string", "integer", "number", "boolean", "array")
        if place == "query" and sending == {"style": "form", "explode": True} and not is_simple:
            # An object's keys become the query's own, so they must not stand in for other parameters.
            self._specification.count(len(in_query))
            is_closed = level.properties and not level.others
            rule["propertyNames"] = {"enum": list(level.properties)} if is_closed else {"not": {"enum": in_query}}
        is_required = place == "path" or parameter.get("required") is True
        about = str(parameter.get("description") or "")
        return _Input(place, name, schema, is_required, about, sending | {"rule": rule})

    def _body(self, request: dict[str, Any]) -> tuple[dict[str, Any], list[_Input]]:
        contents = part(request, "content", dict)
        if not contents:
            return {}, []
        written_type, media_type = _choose_type(contents)
        content = self._specification.resolved(contents[written_type] or {})
        is_form, is_required = media_type in (FORM, MULTIPART), request.get("required") is True
        schema = content.get("schema") if is_form or is_json(media_type) else {"type": "string"}
        level = self._schemas.level_of(schema)
        if level.is_file:
            raise Unusable("it is a file, which a model cannot write")
        body = {"type": media_type, "required": is_required, "rule": self._rules.rule_for(schema)}
        properties, required = self._fields_of(level)
        if not properties and (level.others is not False or level.options):
            whole = {"allOf": [schema], "type": "object"} if is_form else schema
            return body, [_Input("body", "", whole, is_required, str(request.get("description") or ""))]
        files = [name for name, each in properties.items() if media_type == MULTIPART and self._is_file(each)]
        if needed := [name for name in files if name in required]:
            raise Unusable(f'"{needed[0]}" is a file, which a model cannot write')
        if level.others:  # it takes further fields, but none in place of those that it declares
            body["closed"] = list(level.properties | properties)
        styles, fields = part(content, "encoding", dict), []
        for name in (name for name in properties if name not in files):
            style = _style_of(self._specification.resolved(styles.get(name) or {}), "body") if is_form else {}
            fields.append(_Input("body", name, properties[name], is_required and name in required, sending=style))
        return body, fields

    def _fields_of(self, level: Level) -> tuple[dict[str, Any], list[str]]:
        """An object's writable properties with those of its options, and the names that it always requires."""
        options = list(map(self._schemas.level_of, level.options))
        if not (level.properties or all(each.properties for each in options)):
            return {}, []
        own, offered = self._schemas.writable(level), dict[str, dict[int, Any]]()
        for option in options:
            for name, schema in self._schemas.writable(option).items():
                offered.setdefault(name, {})[id(schema)] = schema
        others = {name: _any_of(list(each.values())) for name, each in offered.items() if name not in own}
        always = set.intersection(*(set(each.required) for each in options)) if options else set()
        described = level.properties | others
        unlisted: dict[str, Any] = {name: {} for name in level.required if own and name not in described}
        return own | others | unlisted, [*level.required, *always]

    def _is_file(self, schema: Any) -> bool:
        level = self._schemas.level_of(schema)
        return level.is_file or self._schemas.level_of(level.items).is_file


def _any_of(schemas: list[Any]) -> Any:
    return schemas[0] if all(each == schemas[0] for each in schemas) else {"anyOf": schemas}


def _choose_type(contents: dict[str, Any]) -> tuple[str, str]:
    """The easiest of a body's media types: as it is written, and as it is sent."""
    written = {name.partition(";")[0].strip().lower(): name for name in contents}
    usable = [each for each in written if re.fullmatch(r"[\w.+-]+/[\w.+-]+", each, re.ASCII)]
    for choice in ("application/json", *filter(is_json, usable), "*/*", "application/*+json", FORM, MULTIPART):
        if choice in written:
            return written[choice], "application/json" if "*" in choice else choice
    for choice in (each for each in usable if each.startswith("text/")):
        return written[choice], choice
    raise Unusable(f"it is {' or '.join(written)[:200]}, and zteam sends JSON, forms and text")


def _style_of(parameter: dict[str, Any], place: str) -> dict[str, Any]:
    style = parameter.get("style") if parameter.get("style") in _STYLES[place] else _STYLES[place][0]
    return {"style": style, "explode": parameter.get("explode", style == "form") is True}


def _named(inputs: list[_Input]) -> dict[str, _Input]:
    """By the name that a model writes, with those that are required first."""
    named: dict[str, _Input] = {}
    for each in sorted(inputs, key=lambda each: list(_STYLES).index(each.place)):
        name = each.name if each.name.isidentifier() else as_name(each.name) or each.place
        name = name.lower() if each.place == "header" else name
        named[unused(f"{each.place}_{name}", named) if name in named else name] = each
    return dict(sorted(named.items(), key=lambda item: not item[1].is_required))
