"""Finish, with a type's fields as its parameters."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, PydanticUserError, RootModel, TypeAdapter, ValidationError

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.actions.parameters import BadArguments, share_signature, signature_from_schema
from zteam.actions.schemas import inlined
from zteam.commons.errors import ConfigError
from zteam.commons.text import Typed, as_text, clip
from zteam.runtime.scope import current_context

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class TypedFinish(BaseAction):
    changes = False

    def __init__(self, output: Any) -> None:
        super().__init__(FinishAct.action_name, FinishAct.action_desc)
        try:
            if isinstance(output, BaseModel | dict | list | str):
                raise ConfigError(f"output is a type, such as a pydantic model or list[str], not {output!r}.")
            self.output, self.adapter = output, TypeAdapter[Any](output)
            schema = self.adapter.json_schema()
        except PydanticUserError as error:
            raise ConfigError(
                f"output cannot be {output!r}, which a model cannot write as JSON: {error.message}"
            ) from None
        self.kind = output.__name__ if isinstance(output, type) else re.sub(r"[\w<>]+\.", "", repr(output))
        is_root = isinstance(output, type) and issubclass(output, RootModel)
        # By default pydantic drops a misnamed field, and the answer would hold its default instead.
        is_own = isinstance(output, type) and issubclass(output, BaseModel)
        self._extra: Any = None if is_own or '"additionalProperties": true' in json.dumps(schema) else "forbid"
        self._schema = inlined(schema)
        self._has_fields = "properties" in self._schema and not is_root
        if not self._has_fields:
            schema = {"$defs": schema.pop("$defs", {}), "properties": {INNER_ACT_KEY: schema}}
            schema["required"] = [INNER_ACT_KEY]
        self._signature = share_signature(self, signature_from_schema(schema))

    def __reduce__(self) -> Any:
        return TypedFinish, (self.output,)

    def __call__(self, /, **params: Any) -> Typed:
        errors = []
        for value in self._readings(params):
            try:
                output = self.adapter.validate_json(json.dumps(value), context=current_context(), extra=self._extra)
            except ValidationError as error:
                errors = error.errors()
                continue
            if misnamed := _misnamed_in(value, self._schema):
                raise BadArguments(f"it has no field {clip(misnamed, 200)}")
            answer = Typed(self.adapter.dump_json(output, by_alias=True).decode())
            answer.output, answer.kind, answer.written = output, self.kind, value
            return answer
        problems = (f"{'.'.join(map(str, each['loc'])) or 'the answer'}: {each['msg']}" for each in errors)
        raise BadArguments(clip("; ".join(problems), 600))

    def params_in(self, text: str) -> dict[str, Any] | None:
        """For a reply that is the answer's JSON, with no action around it."""
        found = _json_in(text)
        if not found or (self._has_fields and not isinstance(found[0], dict)):
            return None
        return found[0] if self._has_fields else {INNER_ACT_KEY: found[0]}

    def arguments_of(self, output: Any) -> dict[str, Any]:
        """What a check is shown."""
        if not self._has_fields:
            return {INNER_ACT_KEY: output.root if isinstance(output, RootModel) else output}
        if isinstance(output, BaseModel | dict):
            return dict(output)
        return {name: getattr(output, name) for name in output.__dataclass_fields__}

    def _readings(self, params: dict[str, Any]) -> list[Any]:
        """Out of habit, models wrap an object in "response", sometimes as a string, or leave that out."""
        fields, wrapped = self._signature.parameters, params.get(INNER_ACT_KEY)
        is_wrapped = params.keys() == {INNER_ACT_KEY}
        if not self._has_fields:
            value = wrapped if INNER_ACT_KEY in params or not params else params
            return [value, *(_json_in(value) if isinstance(value, str) else ())]
        if is_wrapped and INNER_ACT_KEY not in fields:
            params = next((each for each in _json_in(as_text(wrapped)) if isinstance(each, dict)), params)
        known = [*fields, *getattr(self.output, "model_fields", ()), *getattr(self.output, "model_computed_fields", ())]
        if (unknown := params.keys() - known) and "extra" not in getattr(self.output, "model_config", ()):
            raise BadArguments(f"it has no field {clip(', '.join(sorted(unknown)), 200)}")
        return [params]


def _misnamed_in(value: Any, schema: dict[str, Any], depth: int = 0) -> str:
    """An unknown key of a nested object that also lacks a field. pydantic would give that field its default."""
    options = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    schema, found = options[0] if len(options) == 1 else {}, list[str]()
    if isinstance(value, list):
        found += (_misnamed_in(each, schema.get("items", {}), depth + 1) for each in value)
    elif isinstance(value, dict) and (fields := schema.get("properties")):
        if depth and fields.keys() - value.keys() and not schema.get("additionalProperties"):
            found += (key for key in value if key not in fields)
        found += (_misnamed_in(value[key], fields[key], depth + 1) for key in value if key in fields)
    return next(filter(None, found), "")


def _json_in(text: str) -> list[Any]:
    """The one value that the text is, or that its one fenced block holds."""
    for candidate in (text, *(_FENCED.findall(text) if text.count("```") > 1 else ())):
        with suppress(ValueError, RecursionError):
            return [json.loads(candidate)]
    return []
