"""Finish, with the fields of a pydantic model as its parameters."""

import json
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, PydanticUserError, RootModel, ValidationError

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.actions.parameters import BadArguments, share_signature, signature_from_schema
from zteam.commons.errors import ConfigError
from zteam.commons.text import Typed, as_text, clip


class TypedFinish(BaseAction):
    def __init__(self, model: type[BaseModel]) -> None:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise ConfigError(f"output is a class that extends pydantic.BaseModel, not {model!r}.")
        super().__init__(FinishAct.action_name, FinishAct.action_desc)
        self.model = model
        try:
            schema = model.model_json_schema()
        except PydanticUserError as error:
            raise ConfigError(f"A model cannot write a {model.__name__} as JSON: {error.message}") from None
        if issubclass(model, RootModel):
            schema = {"$defs": schema.pop("$defs", {}), "properties": {INNER_ACT_KEY: schema}}
            schema["required"] = [INNER_ACT_KEY]
        self._signature = share_signature(self, signature_from_schema(schema))

    def __call__(self, /, **params: Any) -> Typed:
        try:
            output = self.model.model_validate_json(self._as_json(params))
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc'])) or 'the answer'}: {each['msg']}" for each in error.errors())
            raise BadArguments(clip("; ".join(problems), 600)) from None
        answer = Typed(output.model_dump_json(by_alias=True))
        answer.output = output
        return answer

    def _as_json(self, params: dict[str, Any]) -> str:
        if issubclass(self.model, RootModel):
            return json.dumps(params.get(INNER_ACT_KEY))
        # Out of habit, models wrap the object in "response", sometimes as a string.
        fields = self._signature.parameters
        if params.keys() == {INNER_ACT_KEY} and INNER_ACT_KEY not in fields:
            with suppress(ValueError, RecursionError):
                wrapped = json.loads(as_text(params[INNER_ACT_KEY]))
                params = wrapped if isinstance(wrapped, dict) else params
        # By default pydantic drops a misnamed field, and the answer would hold its default instead.
        unknown = (
            params.keys() - fields.keys() - self.model.model_fields.keys() - self.model.model_computed_fields.keys()
        )
        if unknown and "extra" not in self.model.model_config:
            raise BadArguments(f"it has no field {clip(', '.join(sorted(unknown)), 200)}")
        return json.dumps(params)


def fields_of(output: BaseModel) -> dict[str, Any]:
    return {INNER_ACT_KEY: output.root} if isinstance(output, RootModel) else dict(output)
