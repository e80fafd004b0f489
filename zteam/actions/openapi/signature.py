"""What an operation takes. Arguments that could not be sent are refused here, before a person is asked about them."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from zteam.actions.openapi.encoding import body_of, encode
from zteam.actions.parameters import BadArguments, Parameter, Signature, signature_from_schema
from zteam.commons.extras import needs_extra


@dataclass(frozen=True)
class OperationSignature(Signature):
    listed: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, listed: dict[str, Any]) -> Self:
        plain = signature_from_schema(listed["schema"])
        return cls(
            {name: _coercing(each) for name, each in plain.parameters.items()}, plain.takes_others, listed=listed
        )

    def bind(self, given: dict[str, Any]) -> dict[str, Any]:
        sendings = self.listed["arguments"]
        # Models write null for "not given", so it is sent only where the specification allows it.
        kept = {
            name: value for name, value in given.items() if value is not None or "nullable" in sendings.get(name, ())
        }
        arguments = super().bind(kept)
        for name in arguments:
            if name not in sendings and (not name or name in self.listed["body"]["closed"]):
                raise BadArguments(f'it has no parameter "{name}"')
        try:
            json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, TypeError, RecursionError):
            raise BadArguments("its arguments must be valid JSON, with finite numbers and whole characters") from None
        if problems := self._problems_in(arguments):
            raise BadArguments("; ".join(problems[:5]))
        encode(self.listed, arguments)
        return arguments

    def _problems_in(self, arguments: dict[str, Any]) -> list[str]:
        with needs_extra("openapi"):
            from zteam.actions.openapi.validation import fault_in

        problems, sendings = [], self.listed["arguments"]
        for name, value in arguments.items():
            if "rule" in sendings.get(name, ()) and (fault := fault_in(value, sendings[name]["rule"])):
                problems.append(f"{'.'.join([name, *fault[0]])} {fault[1]}")
        names = {each["name"]: name for name, each in sendings.items() if each["in"] == "body"}
        for body in body_of(self.listed, arguments):
            if fault := fault_in(body, self.listed["body"]["rule"]):
                path = ["", *fault[0]] if "" in names or not fault[0] else fault[0]
                problems.append(f"{'.'.join([names.get(path[0], path[0] or 'the body'), *path[1:]])} {fault[1]}")
        return problems


def _coercing(parameter: Parameter) -> Parameter:
    """A simple value that may be null is coerced as one that may not, so that "3" will do for a number."""
    match parameter.schema:
        case {"anyOf": [dict(only), {"type": "null"}]}:
            hint = signature_from_schema({"properties": {"value": only}}).parameters["value"].annotation
            return parameter if hint is Any else replace(parameter, annotation=hint | None)
    return parameter
