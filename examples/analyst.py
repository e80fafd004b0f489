"""A manager and an SQL analyst answer a question about any SQLite file, which is only read.

python examples/analyst.py shop.sqlite "Which customer has spent the most?"
"""

import argparse
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from zteam import LLM, BaseAction, BaseAgent, ManagerAgent, ZteamError, action

MOST_ROWS, MOST_SECONDS = 50, 10


def read(path: Path, sql: str, rows: int = MOST_ROWS + 1) -> tuple[list[str], list[Any]]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        deadline = time.monotonic() + MOST_SECONDS
        db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10**7)
        cursor = db.execute(sql)
        return [column[0] for column in cursor.description or ()], cursor.fetchmany(rows)


def describe(path: Path) -> str:
    lines = []
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    for (name,) in read(path, listing, 500)[1]:
        table = '"' + name.replace('"', '""') + '"'
        columns, rows = read(path, f"SELECT * FROM {table} LIMIT 1")
        sample = f", such as ({', '.join(repr(value)[:30] for value in rows[0])})" if rows else ""
        keys = read(path, f"PRAGMA foreign_key_list({table})")[1]
        joins = "".join(f"; {key[3]} refers to {key[2]}" + f".{key[4]}" * bool(key[4]) for key in keys)
        lines.append(f"{name}({', '.join(columns)}){sample}{joins}")
    return "\n".join(lines)


def tools(path: Path) -> list[BaseAction]:
    @action(changes=False)
    def tables() -> str:
        """List the tables, with their columns and a sample row."""
        return describe(path)

    @action(changes=False)
    def query(sql: str) -> str:
        """Run one SQLite SELECT, and get its rows."""
        columns, rows = read(path, sql)
        shown = [" | ".join(map(str, row)) for row in [columns, *rows[:MOST_ROWS]]]
        return "\n".join(shown + ["(more rows)"] * (len(rows) > MOST_ROWS)) if rows else "No rows."

    return [tables, query]


def build(path: Path, llm: LLM) -> ManagerAgent:
    analyst = BaseAgent(
        "analyst",
        "You answer a question by running one SQL query that selects just what it asks for. Then state the result.",
        llm,
        tools(path),
        instruction=f"The tables are:\n{describe(path)}",
        description="Answers any question about the database. Give it the whole question, word for word.",
        max_exec_steps=6,
    )
    role = "You answer questions about a database. Never guess: report every value that was found."
    return ManagerAgent(llm, "manager", role, TeamAgents=[analyst], ask_everyone=True, max_exec_steps=5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("question")
    parser.add_argument("--format", choices=["text", "grammar", "json", "native"])
    options = parser.parse_args()
    try:
        result = build(options.database, LLM(format=options.format)).run(options.question)
    except sqlite3.Error as error:
        sys.exit(f"Cannot read {options.database}: {error}.")
    except ZteamError as error:
        sys.exit(str(error))
    sys.exit(not result.completed)
