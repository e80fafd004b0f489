"""A Python action on pydantic-monty, an interpreter that has no access to files, the network or the environment."""

import copy
import os
import re
import signal
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import cast

from zteam.actions.base import BaseAction
from zteam.actions.code.fences import find_blocks
from zteam.actions.code.functions import by_function_name, function_key, show_function, why_not_for_code
from zteam.actions.code.readers import MOST_CALLS, Readers
from zteam.actions.listing import Tools, as_actions
from zteam.actions.parameters import read_signature, share_signature, signature_of
from zteam.actions.toolset import Toolset
from zteam.commons.errors import ConfigError, ToolError
from zteam.commons.replay_keys import PromptText
from zteam.commons.text import clip
from zteam.runtime.scope import current_scope, program_error

_LONGEST_OUTPUT = 4000
_MOST_COLLECTED = 2**20
_MEMORY_FOR_A_CHARACTER = 8  # bytes, roughly, once JSON has become lists and dicts
_WORD = re.compile(r"\w+(?:[.@-]\w+)*")
_ABOUT = "Run Python and get what it prints. Nothing is kept between calls; there are no files or packages."
_ABOUT_TOOLS = (
    "The code can call these functions, with no import. It gets their whole results as plain data, "
    "so work on those in the code, and print only what you need:"
)


class PythonError(Exception):
    """The model's code failed."""


class Python(BaseAction):
    """Lets an agent run short Python programs, and read what they print. It needs the extra `python`.

    This tool runs a subset of Python, without files, the network or packages such as numpy. Nothing is kept between
    calls.

    Args:
        timeout: The seconds that one program may take.
        memory_mb: The memory that one program may use.
        tools: Tools that the code can call as functions, to work on their whole results. None may have `changes=True`
            or need approval. From a set of tools, such as an `MCPServer`, the code gets only those with
            `changes=False`.
    """

    changes: bool | None = False
    _tools: Sequence[BaseAction] = ()

    def __init__(self, *, timeout: float = 10, memory_mb: int = 256, tools: Tools | Toolset | None = None) -> None:
        super().__init__("Python", PromptText(_ABOUT), {"code": PromptText("a short program that prints its result")})
        self.timeout = timeout
        self.memory_mb = memory_mb
        listed = as_actions(tools, "tools")
        for each in listed:
            if why := "it runs code itself" if isinstance(each, Python) else _why_not(each):
                raise ConfigError(
                    f"Python's code cannot call {each.action_name}, since {why}. Put it in the agent's actions."
                )
        if listed:
            _offer(self, listed)
        else:
            self._may_go_unused = True

    def __call__(self, code: str) -> str:
        try:
            import pydantic_monty as monty
        except ImportError:
            missing = ConfigError('The Python action needs an extra: pip install "zteam[python]"')
            if running := current_scope():  # or the model would be told, and go on to guess
                running.run.failure = missing
            raise missing from None
        if code.lstrip().startswith("```") and (blocks := find_blocks(code)):
            code = blocks[0].code
        scope = current_scope()
        seconds = scope.seconds_left(self.timeout) if scope else self.timeout
        limits: monty.ResourceLimits = {
            "max_feed_duration_secs": seconds,
            "max_total_sleep_secs": seconds,
            "max_memory": self.memory_mb * 2**20,
        }
        tools, readers = for_this_task(self)._tools, None  # noqa: SLF001
        if tools:
            readers = Readers(by_function_name(tools), seconds, self.memory_mb * 2**20 // _MEMORY_FOR_A_CHARACTER)
            limits["max_suspensions"] = 4 * MOST_CALLS  # looking up a name counts too
        printed = monty.CollectString(max_bytes=_MOST_COLLECTED)
        try:
            with (
                monty.Monty(request_timeout=seconds + 2) as pool,
                pool.checkout(limits=limits) as session,
                scope.run.on_cancel(partial(_kill, session.worker_pid)) if scope else nullcontext(),
            ):
                value = session.feed_run(
                    code, external_lookup=readers.functions if readers else None, print_callback=printed
                )
        except monty.MontyError as error:
            if scope:
                scope.run.check()
            told = (
                error.display("traceback")
                if isinstance(error, monty.MontySyntaxError | monty.MontyRuntimeError)
                else error
            )
            # A served run shows its model only a ToolError's text, and tools' errors have been through that rule.
            failure = ToolError if readers else PythonError
            raise failure(clip(f"{printed.output}{told}", _LONGEST_OUTPUT)) from None
        finally:
            if readers:
                readers.raise_what_ended_it()
        output = printed.output + ("" if value is None else repr(value))
        return clip(output.rstrip(), _LONGEST_OUTPUT) or "It printed nothing. Use print()."


def found_by_code(printed: str, code: str) -> str:
    """What the code printed, without the words that are in the code itself. A model wrote those."""
    own = set(_WORD.findall(code.casefold()))
    return _WORD.sub(lambda word: "…" if word[0].casefold() in own else word[0], printed)


def for_this_task(python: Python) -> Python:
    """The action itself, or if its tools include toolsets, a copy that has their readers in their place."""
    tools, scope = python._tools, current_scope()  # noqa: SLF001
    if not any(isinstance(each, Toolset) for each in tools):
        return python
    for each in scope.lineage() if scope else ():
        if id(python) in each.toolsets:
            return cast(Python, each.toolsets[id(python)][0])
    listed = copy.copy(python)
    _offer(listed, [tool for each in tools for tool in (_readers_in(each) if isinstance(each, Toolset) else [each])])
    if scope:
        scope.toolsets[id(python)] = [listed]
    return listed


def _why_not(tool: BaseAction) -> str | None:
    """A toolset's tools are judged one by one, once it has listed them."""
    return None if isinstance(tool, Toolset) else why_not_for_code(tool)


def _readers_in(toolset: Toolset) -> list[BaseAction]:
    readers = [each for each in toolset.actions() if each.changes is False and not why_not_for_code(each)]
    if not readers:
        raise program_error(
            f"Python's code can call no tool of {toolset.action_name}: each is a change, or needs approval. "
            "Name those that only read in read_only=[...]."
        )
    return readers


def _offer(python: Python, tools: list[BaseAction]) -> None:
    """Give the action these tools, and tell the model of those that are known by now."""
    known = by_function_name(each for each in tools if not isinstance(each, Toolset))
    shown = "".join(f"\n  {show_function(name, each)}" for name, each in known.items())
    python._tools = tools  # noqa: SLF001
    python.action_desc = PromptText(f"{_ABOUT} {_ABOUT_TOOLS}{shown}", list(map(function_key, known.values())))
    if any(getattr(each, "changes", None) is None for each in known.values()):
        python.changes = None
    # A stored run finds the type of its context in its actions' signatures.
    wanted = (each for tool in known.values() for each in signature_of(tool).contexts.values())
    if contexts := {f"context {number}": each for number, each in enumerate(wanted)}:
        own = read_signature(python.__call__, python.params_doc)
        share_signature(python, replace(own, contexts=contexts, takes_contexts=False))


def _kill(pid: int | None) -> None:
    if pid:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
