"""The answer goes to standard output, and everything else to standard error."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from zteam.commons.changes import Relay, with_account
from zteam.commons.errors import account_for
from zteam.commons.events import AnswerToken, Event
from zteam.commons.results import Result, message_as_data
from zteam.commons.terminal import printable, tell
from zteam.commons.text import as_data
from zteam.logging.console import is_answer_shown
from zteam.runtime.interceptor import listening
from zteam.runtime.waits import open_request

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def show(text: str) -> None:
    print(printable(text, sys.stdout), flush=True)


@contextmanager
def steps_shown(shown: bool) -> Iterator[None]:
    """Whatever agents and tools print goes to standard error, or nowhere."""
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(sys.stderr if shown else nowhere):
        yield


@contextmanager
def answer_streamed(relay: Relay) -> Iterator[None]:
    """Print the answer of a run in the block as it is written."""
    output, token = sys.stdout, is_answer_shown.set(True)

    def listen(event: Event) -> None:
        if isinstance(event, AnswerToken):
            print(printable(relay.piece(event.text), output), end="", file=output, flush=True)

    try:
        with listening(listen, streaming=True):
            yield
    except BaseException:
        print(end="\n" * relay.has_begun, file=output, flush=True)
        raise
    finally:
        is_answer_shown.reset(token)


def result_as_data(result: Result) -> dict[str, Any]:
    return {
        "answer": result.answer,
        "completed": result.completed,
        "stop_reason": result.stop_reason,
        "output": None if result.output is None else json.loads(result.answer or ""),
        "messages": list(map(message_as_data, result.messages)),
        "metadata": as_data(result.metadata),
        "usage": asdict(result.usage),
        "sources": list(map(asdict, result.sources)),
        "changes": [each.to_data() for each in result.changes],
        "account": result.account,
        "request": result.request and result.request.to_data(),
    }


def conclude(result: Result, relay: Relay | None = None) -> int:
    """Print how the run ended, and return the exit status. `relay` has passed on the start of its answer."""
    status = _show_ending(result, relay or Relay())
    if result.usage.model_calls:
        tell(f"\n{result.usage.model_calls} model calls, {result.usage.tokens:,} tokens")
    return status


def _show_ending(result: Result, relay: Relay) -> int:
    if result.answer is None and relay.has_begun:
        show("")
    if result.request and (shown := open_request(result.messages)) is not None and not shown.stored:
        show("\n\n".join(filter(None, [result.account, result.request.text])))
        return 1
    if result.answer is None:
        summary = f". What it had found by then: {result.metadata['summary']}" if result.metadata.get("summary") else ""
        tell(with_account(f"zteam: the run stopped without an answer ({result.stop_reason}){summary}", result.account))
        return 1
    if result.output is None:
        show(relay.rest(with_account(result.answer, result.account)))
        return 0
    show(relay.rest(result.answer))  # a program reads this JSON
    if result.account:
        tell(result.account)
    return 0


def tell_failure(error: BaseException, why: str) -> None:
    """Print why a run ended, and what it had changed by then."""
    tell(with_account(f"zteam: {why}", account_for(error)))
