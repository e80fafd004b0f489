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

from zteam.commons.changes import with_account
from zteam.commons.errors import account_for
from zteam.commons.results import Result, message_as_data
from zteam.commons.terminal import printable, tell
from zteam.commons.text import as_data
from zteam.runtime.waits import open_request

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def show(text: str) -> None:
    print(printable(text, sys.stdout), flush=True)


@contextmanager
def steps_shown(shown: bool) -> Iterator[None]:
    """Whatever agents and tools print goes to standard error, or nowhere."""
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(sys.stderr if shown else nowhere):
        yield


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


def conclude(result: Result) -> int:
    """Print how the run ended, and return the exit status."""
    if result.usage.model_calls:
        tell(f"\n{result.usage.model_calls} model calls, {result.usage.tokens:,} tokens")
    if result.request and (shown := open_request(result.messages)) is not None and not shown.stored:
        show("\n\n".join(filter(None, [result.account, result.request.text])))
        return 1
    if result.answer is None:
        summary = f". What it had found by then: {result.metadata['summary']}" if result.metadata.get("summary") else ""
        tell(with_account(f"zteam: the run stopped without an answer ({result.stop_reason}){summary}", result.account))
        return 1
    if result.output is None:
        show(with_account(result.answer, result.account))
        return 0
    show(result.answer)  # a program reads this JSON
    if result.account:
        tell(result.account)
    return 0


def tell_failure(error: BaseException, why: str) -> None:
    """Print why a run ended, and what it had changed by then."""
    tell(with_account(f"zteam: {why}", account_for(error)))
