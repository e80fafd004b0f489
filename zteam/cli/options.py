"""Arguments that several commands share."""

import argparse
from dataclasses import astuple

from zteam.commons.results import Budget


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="FILE.py:NAME", help="an agent or team, or a function that builds one")


def add_budget(parser: argparse.ArgumentParser) -> None:
    caps = parser.add_argument_group("budget of each run")
    caps.add_argument("--max-steps", type=int, metavar="N")
    caps.add_argument("--max-calls", type=int, metavar="N", help="model calls")
    caps.add_argument("--max-tokens", type=int, metavar="N")
    caps.add_argument("--max-seconds", type=float, metavar="N")


def add_database(parser: argparse.ArgumentParser) -> None:
    where = "an SQLite file or a postgresql:// URL (default: ZTEAM_DB, or .zteam/runs.sqlite)"
    parser.add_argument("--db", metavar="WHERE", help=where)


def budget_of(options: argparse.Namespace) -> Budget | None:
    budget = Budget(options.max_steps, options.max_calls, options.max_tokens, options.max_seconds)
    return budget if any(cap is not None for cap in astuple(budget)) else None
