"""A Python action on pydantic-monty, an interpreter that has no access to files, the network or the environment."""

import os
import signal
from contextlib import nullcontext, suppress
from functools import partial

from zteam.actions.base import BaseAction
from zteam.actions.code.fences import find_blocks
from zteam.commons.errors import ConfigError
from zteam.commons.replay_keys import PromptText
from zteam.commons.text import clip
from zteam.runtime.scope import current_scope

_LONGEST_OUTPUT = 4000
_MOST_COLLECTED = 2**20


class PythonError(Exception):
    """The model's code failed."""


class Python(BaseAction):
    """Each call starts afresh. It runs a subset of Python, without packages such as numpy."""

    changes = False
    _may_go_unused = True

    def __init__(self, *, timeout: float = 10, memory_mb: int = 256) -> None:
        super().__init__(
            "Python",
            PromptText(
                "Run Python and get what it prints. Nothing is kept between calls; there are no files or packages."
            ),
            {"code": PromptText("a short program that prints its result")},
        )
        self.timeout = timeout
        self.memory_mb = memory_mb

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
        printed = monty.CollectString(max_bytes=_MOST_COLLECTED)
        try:
            with (
                monty.Monty(request_timeout=seconds + 2) as pool,
                pool.checkout(limits=limits) as session,
                scope.run.on_cancel(partial(_kill, session.worker_pid)) if scope else nullcontext(),
            ):
                value = session.feed_run(code, print_callback=printed)
        except monty.MontyError as error:
            if scope:
                scope.run.check()
            told = (
                error.display("traceback")
                if isinstance(error, monty.MontySyntaxError | monty.MontyRuntimeError)
                else error
            )
            raise PythonError(clip(f"{printed.output}{told}", _LONGEST_OUTPUT)) from None
        output = printed.output + ("" if value is None else repr(value))
        return clip(output.rstrip(), _LONGEST_OUTPUT) or "It printed nothing. Use print()."


def _kill(pid: int | None) -> None:
    if pid:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
