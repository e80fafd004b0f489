"""`zteam runs` and `zteam approve`."""

import argparse
import json
import re
import shlex
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zteam.cli.options import add_database
from zteam.cli.output import Commands, result_as_data, show
from zteam.commons.databases import locate
from zteam.commons.errors import ConfigError
from zteam.commons.files import refuse_another_kind, refuse_to_replace, write_text
from zteam.commons.requests import approves
from zteam.commons.terminal import tell

if TYPE_CHECKING:
    from zteam.durable import Question, Runs, StoredRun

_VERBS = ("list", "show", "cancel", "retry", "export", "delete")
_LONGEST_CELL = 50


def register(commands: Commands) -> None:
    listing = commands.add_parser("runs", help="list, show, cancel, retry, export or delete durable runs")
    listing.add_argument("verb", nargs="?", default="list", choices=_VERBS)
    listing.add_argument("id", nargs="?", help="export gives this run's cassette, or without an id every result")
    listing.add_argument("--status", help="list or export only these")
    listing.add_argument(
        "--older-than", type=_age, metavar="AGE", help="delete the finished runs that are, as in 30d or 12h"
    )
    listing.add_argument("--json", action="store_true", help="print one JSON object for each run")
    listing.add_argument("-o", "--out", type=Path, help="the file to export to")
    listing.set_defaults(handle=run_runs)

    approving = commands.add_parser("approve", help="answer a durable run that waits for a person")
    approving.add_argument("id")
    approving.add_argument(
        "answer", nargs="?", help="the reply to a question, or the reason for --refuse (default: yes)"
    )
    approving.add_argument("--refuse", action="store_true")
    approving.add_argument("--question", type=int, metavar="N", help="which one, when several are open")
    approving.set_defaults(handle=run_approve)
    for parser in (listing, approving):
        add_database(parser)


def run_runs(options: argparse.Namespace) -> int:
    from zteam.durable import Runs
    from zteam.durable.database import DEFAULT_FILE

    if options.verb in ("show", "cancel", "retry") and not options.id:
        raise ConfigError(f"Name the run: zteam runs {options.verb} ID")
    if (options.older_than is not None and options.verb != "delete") or (options.status and options.verb == "delete"):
        raise ConfigError("Write it as: zteam runs delete --older-than 30d")
    if isinstance(place := locate(options.db, DEFAULT_FILE), Path) and not place.exists():
        tell(f"There was no database at {place}.")
    if options.out and isinstance(place, Path):
        refuse_to_replace([options.out], [Path(f"{place}{each}") for each in ("", "-wal", "-shm")], "the database")
    if options.out:
        refuse_another_kind(options.out.expanduser(), r'\A\{"id": .*"status": ', "a file of exported runs")
    with Runs(options.db) as runs, _saying_if_slow(options.verb != "list" and options.verb != "export"):
        if options.verb in ("cancel", "retry"):
            getattr(runs, options.verb)(options.id)
            _tell_status(runs, options.id)
        elif options.verb == "delete":
            tell(f"Runs deleted: {len(runs.delete(options.id, older_than=options.older_than))}")
        elif options.verb == "export" and options.id:
            if not options.out:
                raise ConfigError("Name the cassette to write, with -o FILE.")
            runs.export(options.id, options.out)
        else:
            _print([runs.get(options.id)] if options.id else runs.all(options.status), options)
    return 0


def run_approve(options: argparse.Namespace) -> int:
    from zteam.durable import Runs

    answer = "yes" if options.answer is None else options.answer
    if options.refuse:
        answer = f"no: {options.answer}" if options.answer else "no"
    with Runs(options.db) as runs:
        asked = [each for each in runs.get(options.id).questions if options.question in (None, each.number)]
        is_verdict = options.refuse or approves(answer) or answer.lower() in ("no", "n", "exit", "否")
        if len(asked) == 1 and asked[0].action and not is_verdict:
            raise ConfigError(f"{asked[0].action} needs a yes or a no. To refuse with that reason, add --refuse.")
        if len(asked) == 1 and asked[0].kind == "question" and options.answer is None and not options.refuse:
            raise ConfigError(f"That is a question, so give the reply: zteam approve {shlex.quote(options.id)} REPLY")
        if options.question is None and len(asked) == 1 and not _confirmed(asked[0], answer):
            raise ConfigError("Nothing was answered.")
        with _saying_if_slow():
            runs.approve(options.id, answer, question=asked[0].number if len(asked) == 1 else options.question)
        for each in asked:
            verb = ("Approved" if approves(answer) else "Refused") if each.action else "Answered"
            tell(f"{verb}: {_indented(each)} (question {each.number})")
        _tell_status(runs, options.id)
    return 0


def questions_as_text(id: str, questions: "list[Question]") -> str:
    """Indented, so that a model's text cannot pass for another question."""
    return "\n".join(
        f"  Question {each.number}: {_indented(each)}\n"
        f"  Answer with: zteam approve {shlex.quote(id)} --question {each.number} "
        + ("[--refuse]" if each.action else "REPLY")
        for each in questions
    )


@contextmanager
def _saying_if_slow(writes: bool = True) -> Iterator[None]:
    timer = threading.Timer(5, tell, ["Waiting for the database. Another program may have it locked."])
    if writes:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _indented(question: "Question") -> str:
    return question.text.replace("\n", "\n    | ")


def _confirmed(question: "Question", answer: str) -> bool:
    """The open question may be a later one than the person read."""
    if not (sys.stdin and sys.stdin.isatty()):
        return True
    tell(f"Question {question.number}: {_indented(question)}\nAnswer it with {answer!r}? (yes or no)")
    return approves(sys.stdin.readline().strip())


def _age(text: str) -> timedelta:
    units = {"d": "days", "h": "hours", "m": "minutes", "s": "seconds"}
    if not (found := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([dhms]?)", text.strip().lower())):
        raise argparse.ArgumentTypeError("write an age such as 30d, 12h or 45m")
    return timedelta(**{units[found[2] or "d"]: float(found[1])})


def _tell_status(runs: "Runs", id: str) -> None:
    run = runs.get(id)
    advice = f" To go on with it, run it again{f', or start a worker for {run.target}' if run.target else ''}."
    tell(f"{id} is {run.status}." + advice * (run.status == "queued"))


def _print(runs: "Iterable[StoredRun]", options: argparse.Namespace) -> None:
    if options.out:
        write_text(
            options.out.expanduser().resolve(),
            "\n".join(json.dumps(_as_data(each), ensure_ascii=False) for each in runs),
        )
        return
    for run in runs:
        if options.json or options.verb == "export":
            show(json.dumps(_as_data(run)))
            continue
        if options.id:
            fields = {name: value for name, value in _as_data(run).items() if name not in ("messages", "questions")}
            show("\n".join(f"{name}: {value}".replace("\n", "\n  | ") for name, value in fields.items() if value))
        else:
            outcome = run.error or (run.result and (run.result.answer or run.result.stop_reason))
            cells = " → ".join(" ".join(text[:500].split())[:_LONGEST_CELL] for text in (run.task, outcome) if text)
            show(f"{run.id:<14} {run.status:<10} {run.target:<16} {cells}")
        if run.questions:
            show(questions_as_text(run.id, run.questions))


def _as_data(run: "StoredRun") -> dict[str, Any]:
    data = {name: getattr(run, name) for name in ("id", "status", "target", "task", "context", "error")}
    result = result_as_data(run.result) if run.result else {"answer": None, "completed": False}
    return (
        data
        | result
        | {"changes": [each.to_data() for each in run.changes], "questions": [asdict(each) for each in run.questions]}
    )
