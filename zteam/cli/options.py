"""Arguments that several commands share."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple

from zteam.commons.results import Budget
from zteam.llm.endpoint import LOCAL_VARIABLE, Endpoint, local_endpoint

_DEFAULT = Endpoint(None, None, "default")


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="FILE.py:NAME", help="an agent or team, or a function that builds one")


def add_budget(parser: argparse.ArgumentParser) -> None:
    caps = parser.add_argument_group("budget of each run")
    caps.add_argument("--max-steps", type=int, metavar="N")
    caps.add_argument("--max-calls", type=int, metavar="N", help="model calls")
    caps.add_argument("--max-tokens", type=int, metavar="N")
    caps.add_argument("--max-seconds", type=float, metavar="N")


def add_database(parser: argparse.ArgumentParser) -> None:
    where = "an SQLite file or a postgresql:// URL (default: ZTEAM_DB, or a file in .zteam)"
    parser.add_argument("--db", metavar="WHERE", help=where)


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-y", "--yes", action="store_true", help="let changes run unattended, with no user to confirm them"
    )


def budget_of(options: argparse.Namespace) -> Budget | None:
    budget = Budget(options.max_steps, options.max_calls, options.max_tokens, options.max_seconds)
    return budget if any(cap is not None for cap in astuple(budget)) else None


def add_local(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--local", action="store_true", help="have a plain LLM() run a small model here, with no server"
    )
    parser.add_argument("--local-model", metavar="MODEL", help="the same, with this hub id, folder or .gguf file")


@contextmanager
def local_model(options: argparse.Namespace) -> Iterator[None]:
    """Through the environment, which also reaches the threads and processes that a program starts."""
    model = vars(options).get("local_model") or (vars(options).get("local") and (local_endpoint() or _DEFAULT).model)
    before = os.environ.get(LOCAL_VARIABLE)
    if model:
        os.environ[LOCAL_VARIABLE] = model
    try:
        yield
    finally:
        if model:
            del os.environ[LOCAL_VARIABLE]
            os.environ.update({LOCAL_VARIABLE: before} if before else {})
