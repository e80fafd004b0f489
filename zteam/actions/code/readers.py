"""The calls that one program makes of its tools. They are all part of its one effect, so a replay makes none."""

import json
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from zteam.actions.base import BaseAction
from zteam.actions.code.functions import named_arguments, returns_text, show_function, why_not_for_code
from zteam.actions.parameters import BadArguments, signature_of
from zteam.actions.running import context_arguments, result_inside_a_call
from zteam.actions.seen import marked_values, text_of
from zteam.actions.structured import Structured
from zteam.commons.chat import Call
from zteam.commons.errors import CassetteError, Retry, ToolError
from zteam.commons.keys import error_for_a_model, scrub, scrubbed_json
from zteam.commons.steps import Outcome, Step
from zteam.commons.text import as_data, clip
from zteam.runtime.scope import current_scope, program_error

MOST_CALLS = 500
_LONGEST_ERROR = 2000
_SPACE = re.compile(r"\s*")


class CodeCall(NamedTuple):
    """A call whose arguments fit its tool."""

    tool: BaseAction
    written: dict[str, Any]
    arguments: dict[str, Any]  # validated
    must_be_seen: Sequence[Any]
    earlier: Sequence[Step]  # of the same program


# Each may raise `Retry` to refuse a call. Only the layer above knows of agents, so it adds what they declare.
GUARDS: list[Callable[[CodeCall], None]] = []


class _ForTheCode(Exception):
    """Holds an error that the code may catch. The sandbox knows only Python's own types."""


class Readers:
    """Serves one run of one program."""

    def __init__(self, tools: dict[str, BaseAction], seconds: float, most_characters: int) -> None:
        self.functions = {name: partial(self._call, name, tool) for name, tool in tools.items()}
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._most_characters, self._characters = most_characters, 0
        self._calls = 0
        self._steps: list[Step] = []
        self._ending: BaseException | None = None

    def raise_what_ended_it(self) -> None:
        """Raise the limit, signal or fault that a call met. The code may have caught it, and printed half a sum."""
        if self._ending:
            raise self._ending

    def _call(self, name: str, tool: BaseAction, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if not self._ending:
                self._admit(tool)
                return self._run(name, self._checked(name, tool, args, kwargs))
        except _ForTheCode as told:
            raise told.args[0] from None
        except BaseException as ending:
            self._ending = ending
        raise KeyboardInterrupt  # it passes the code's `except Exception`, and says nothing of the cause

    def _admit(self, tool: BaseAction) -> None:
        if scope := current_scope():
            scope.run.check()
            scope.seconds_left(self._seconds)
        if why := why_not_for_code(tool):  # a program may set these at any time
            raise program_error(f"Python's code cannot call {tool.action_name}, since {why}.")
        self._calls += 1
        if self._calls > MOST_CALLS:
            raise ToolError(f"The code was stopped after {MOST_CALLS} calls. Make fewer, and keep their results.")
        if time.monotonic() > self._deadline:
            raise ToolError(f"The code was stopped after {self._seconds:g} seconds. Make fewer calls.")

    def _checked(self, name: str, tool: BaseAction, args: tuple[Any, ...], kwargs: dict[str, Any]) -> CodeCall:
        written: dict[str, Any] = {}
        try:
            written = {key: as_data(value) for key, value in named_arguments(tool, args, kwargs).items()}
            with marked_values() as must_be_seen:
                call = CodeCall(tool, written, signature_of(tool).bind(written), must_be_seen, self._steps)
            for guard in GUARDS:
                guard(call)
        except BadArguments as problem:
            told = f"{name} was not run: {problem}. Call it like this: {show_function(name, tool)}"
            raise self._setback(tool, written, "invalid", TypeError(told)) from None
        except Retry as retry:
            raise self._setback(tool, written, "refused", _refusal(name, retry)) from None
        except Exception as error:  # a fault in a check or a validator ends the run, as it does for any call
            if scope := current_scope():
                scope.run.failure = scope.run.failure or error
            raise
        return call

    def _run(self, name: str, call: CodeCall) -> Any:
        tool, scope = call.tool, current_scope()
        arguments = call.arguments | context_arguments(tool)
        try:
            result = result_inside_a_call(tool, call.written, arguments)
        except Retry as retry:
            raise self._setback(tool, call.written, "failed", _refusal(name, retry)) from None
        except Exception as error:
            if isinstance(error, CassetteError) or (scope and scope.run.failure):
                raise
            told = f"{name} failed with {clip(error_for_a_model(error), _LONGEST_ERROR)}"
            raise self._setback(tool, call.written, "unknown", RuntimeError(told)) from None
        result = result.data if isinstance(result, Structured) else result
        data = self._as_data(_decoded(result) if isinstance(result, str) and not returns_text(tool) else result)
        self._steps.append(Step(Call(tool.action_name, call.written), data, "done"))
        if scope:  # for the `Seen` values of this program's later calls
            scope.findings.append(text_of(data))
        return data

    def _as_data(self, result: Any) -> Any:
        """Keys are hidden now, since the code could print one in a form that is no longer recognised."""
        text = scrubbed_json(as_data(result))
        self._characters += len(text)
        if self._characters > self._most_characters:
            most = self._most_characters / 2**20
            raise ToolError(f"The code was stopped, as its calls returned more than {most:g} MB. Ask for less.")
        return json.loads(text.encode(errors="replace"))  # the sandbox takes no half of a surrogate pair

    def _setback(self, tool: BaseAction, written: dict[str, Any], outcome: Outcome, error: Exception) -> _ForTheCode:
        self._steps.append(Step(Call(tool.action_name, written), str(error), outcome))
        return _ForTheCode(error)


def _refusal(name: str, retry: Retry) -> ValueError:
    return ValueError(f"{name} was not run. {clip(scrub(str(retry)), _LONGEST_ERROR)}")


def _decoded(text: str) -> Any:
    """The data in a text that is all JSON. An MCP server with no structured result writes a list row by row."""
    decoder, parts, at, bare = json.JSONDecoder(), [], 0, text.strip()
    try:
        while bare.startswith(("[", "{"), at):
            part, end = decoder.raw_decode(bare, at)
            parts.append(part)
            at = found.end() if (found := _SPACE.match(bare, end)) else end
    except (ValueError, RecursionError):
        return text
    if not parts or at < len(bare):
        return text
    return parts[0] if len(parts) == 1 else parts
