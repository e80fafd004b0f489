"""Sixty questions of Spider's development set (Yu et al., 2018; CC BY-SA 4.0), for the agent of examples/analyst.py.

The data is not in the project. Its folder holds `databases/NAME.sql`, which are SQLite scripts, and `questions.jsonl`,
with `id`, `db`, `question`, `gold_sql` and that query's result as `gold_rows`. Answers are scored as text, so the
figures do not compare with published ones, which score SQL.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

from zteam import ConfigError, LLMError, Result
from zteam.evaluation import Task
from zteam.logging import BaseAgentLogger

from .bench import UNATTENDED
from .scoring import UNFINISHED, WRONG_ANSWER
from .spec import PlainAgent
from .tools import from_action
from .values import mentions, tokens

QUESTIONS = 60
DUMP = "other rows too"

_FLOAT_NOISE = Decimal("1e-9")
_LIST_MARK = re.compile(r"^\s*\d+[.)]\s+(?=\S)", re.M)
_IN_WORDS = {0: re.compile(r"\b(zero|none|there (are|were|is|was) no)\b|^no\s", re.I), 1: re.compile(r"\bone\b", re.I)}


@dataclass(frozen=True)
class Question:
    id: str
    db: str
    text: str
    rows: list[list[Any]]
    script: str  # makes the database


def read_questions(folder: Path) -> list[Question]:
    """The same ones each time, one for each gold query, since most questions come in paraphrased pairs."""
    chosen: dict[tuple[str, str], Question] = {}
    try:
        lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
        records = [json.loads(line) for line in lines if line.strip()]
        for each in sorted(records, key=lambda each: hashlib.sha256(each["id"].encode()).digest()):
            script = (folder / "databases" / f"{each['db']}.sql").read_text(encoding="utf-8")
            question = Question(each["id"], each["db"], each["question"], each["gold_rows"], script)
            if not _states_all(question.text, question.rows):  # or else repeating the question would pass
                chosen.setdefault((each["db"], each["gold_sql"]), question)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ConfigError(f"{folder} does not hold Spider's questions and databases: {error!r}") from error
    return list(chosen.values())[:QUESTIONS]


def judge(question: Question, answer: str | None, stop_reason: str = "") -> str:
    """The kind of failure, or "" for an answer that states every gold value and is no dump. Order is not checked."""
    if answer is None:
        return f"{UNFINISHED}: {stop_reason}"
    answer = _LIST_MARK.sub("", answer)
    if not _states_all(answer, question.rows):
        return WRONG_ANSWER
    gold = [value for row in question.rows for value in row]
    given = " | ".join([question.text, *map(str, gold)])
    # In their own letter case, as a song may be called "You".
    named = (each for each in _rivals(question) if re.search(rf"(?<!\w){re.escape(each)}(?!\w)", answer))
    has_rivals = any(not mentions(given, each) for each in named)
    return DUMP if has_rivals or len(_numbers(answer) - _numbers(given)) > len(gold) + 2 else ""


class SpiderBench:
    """One question, on its own copy of the database, which is made in `folder`."""

    attendance = UNATTENDED

    def __init__(self, question: Question, llm: Any, folder: Path) -> None:
        self.question, self.llm, self.path = question, llm, folder / "database.sqlite"
        self.tasks = [Task(question.id, question.text)]
        self.member_errors: list[LLMError] = []  # `evaluate` reports these; only the first release needs the list

    def agent(self, task: Task) -> Any:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(f"PRAGMA synchronous = OFF;\n{self.question.script}")
        built = analyst().build(self.path, self.llm)
        for each in (built, *built.team):
            each.logger = BaseAgentLogger()
        return built

    def plain_agent(self, task: Task) -> PlainAgent:
        """The member that has the tools, alone, and told as much about the tables."""
        (member,) = self.agent(task).team
        tools = {each.action_name: from_action(each) for each in analyst().tools(self.path)}
        return PlainAgent(member.name, f"{member.role}\n\n{member.instruction}", tools)

    def score(self, result: Result, task: Task) -> float:
        return float(not self.failure(task, result.answer, result.stop_reason))

    def failure(self, task: Task, answer: str | None, stop_reason: str) -> str:
        return judge(self.question, answer, stop_reason)


def analyst() -> Any:
    """Imported only when needed: the first release, which is a baseline, has no such example."""
    try:
        return import_module("examples.analyst")
    except ImportError as error:
        raise ConfigError(f"Spider needs examples/analyst.py; run this from the project's root. {error}") from error


def _states_all(text: str, rows: list[list[Any]]) -> bool:
    return all(_states(text, value) for row in rows for value in row)


def _states(text: str, value: Any) -> bool:
    if isinstance(value, str):
        return mentions(text, value)
    if value in _IN_WORDS and _IN_WORDS[value].search(text):
        return True
    exact = abs(Decimal(str(value)))  # tokens have no sign
    for number in _numbers(text):
        half_a_place = Decimal("0.5").scaleb(-len(str(number).partition(".")[2]))
        if abs(number - exact) <= min(half_a_place + _FLOAT_NOISE, exact / 100):  # 10.43 may be 10.4, but not 10
            return True
    return False


def _numbers(text: str) -> set[Decimal]:
    return {Decimal(each) for each in tokens(text) if re.fullmatch(r"\d+(\.\d+)?", each)}


def _rivals(question: Question) -> Iterator[str]:
    """The texts in each column that a column of the gold result could have come from."""
    wanted = [set(column) for column in zip(*question.rows, strict=True)]
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(question.script)
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for column in zip(*db.execute(f'SELECT * FROM "{name}"'), strict=True):
                if any(each <= set(column) for each in wanted):
                    yield from (each for each in column if isinstance(each, str) and re.search(r"[^\W\d]{2}", each))
