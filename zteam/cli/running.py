"""`zteam run`, and the options that `zteam chat` shares with it."""

import argparse
import json
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from zteam.cli.options import add_budget, add_database, add_target, budget_of
from zteam.cli.output import Commands, conclude, result_as_data, show, steps_shown
from zteam.cli.stored_runs import questions_as_text
from zteam.cli.targets import as_one_line, load, load_member
from zteam.commons.databases import apart_from_the_database, locate
from zteam.commons.errors import ConfigError, account_for, changes_of
from zteam.commons.files import refuse_to_replace
from zteam.commons.results import Result, Usage
from zteam.commons.tasks import task_with
from zteam.commons.terminal import tell
from zteam.evaluation.recorded import is_cassette
from zteam.recording import cassette, fork
from zteam.recording.reader import Recording
from zteam.recording.replaying import run_again
from zteam.recording.turns import RecordedTurn
from zteam.runtime.members import Member, run_member
from zteam.sessions import Session
from zteam.sessions.session import DEFAULT_FILE

MAX_TASK_BYTES = 4 * 2**20


def register(commands: Commands) -> None:
    running = commands.add_parser("run", help="give an agent or team one task")
    add_run_options(running)
    running.add_argument("--image", type=Path, action="append", metavar="FILE", help="show the model this picture")
    running.add_argument("task", nargs="?", help="default: standard input, or the one in a cassette from zteam serve")
    running.add_argument("--json", action="store_true", help="print the whole result as JSON")
    running.add_argument("--durable", action="store_true", help="store each step, so that this command can resume")
    running.add_argument("--id", help="the durable run's name")
    running.set_defaults(handle=run_task)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    add_budget(parser)
    parser.add_argument("--record", type=Path, metavar="FILE", help="save a cassette")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="replay a cassette, offline")
    parser.add_argument("--fork-at", type=int, metavar="STEP", help="with both: go live from this step")
    parser.add_argument("-q", "--quiet", action="store_true", help="do not show the steps")
    parser.add_argument("--session", metavar="ID", help="go on with this conversation, and keep it")
    parser.add_argument("--context", metavar="FILE.py:NAME", help="the run's context")
    add_database(parser)


def run_task(options: argparse.Namespace) -> int:
    turn = _turn_to_replay(options)
    task = turn.input.sent.task if turn else read_task(options.task)
    try:
        with steps_shown(not options.quiet), as_one_line(options.target):
            if options.durable or options.id or (options.db and not options.session):
                result = _run_durably(options, task)
            else:
                with cassette_in(options):
                    result = _run(load_member(options.target), task, turn, options)
    except BaseException as error:
        if options.json and (changes := changes_of(error)):
            failed = Result(None, False, "error", [], {}, Usage(), changes=changes, account=account_for(error))
            show(json.dumps(result_as_data(failed)))
        raise
    if options.json:
        show(json.dumps(result_as_data(result)))
    else:
        conclude(result)
    if result.request and turn:
        tell("\nThe run waits for its user. Their answer, if they gave one, is in a later cassette.")
    elif result.request and "questions" not in result.metadata:
        how = (
            "Give the answer as the next task of this session"
            if options.session
            else "Run it at a terminal, or with --session ID, to be able to answer"
        )
        tell(
            f"\nThe run waits for its user. {how}."
            + " With --yes, changes run unattended." * bool(result.request.calls)
        )
    return int(not result.completed)


def _turn_to_replay(options: argparse.Namespace) -> RecordedTurn | None:
    """The run in a server's cassette, unless the command line describes another."""
    if not (options.replay and options.replay.is_file()) or options.session or options.image:
        return None
    recording = Recording(options.replay)
    recording.load()
    turn = RecordedTurn.of(recording)
    return turn if turn and (options.task is None or options.task.strip() == turn.input.sent.task.strip()) else None


def _run(member: Member, task: str, turn: RecordedTurn | None, options: argparse.Namespace) -> Result:
    given = given_in(options)
    if turn:
        return run_again(member, turn, given["context"], budget_of(options), given["confirm"])
    return run_member(member, task_with(task, member.name, images=options.image, **given), budget_of(options))


def _run_durably(options: argparse.Namespace, task: str) -> Result:
    from zteam.durable import Runs

    if not (options.durable and options.id):
        raise ConfigError("A durable run needs both --durable and --id ID, by which you resume it.")
    if options.record or options.replay:
        raise ConfigError("A durable run is its own recording. Get it with: zteam runs export ID -o FILE")
    member = load_member(options.target)
    with Runs(options.db) as runs:
        result = runs.run(
            member,
            task,
            id=options.id,
            budget=budget_of(options),
            target=options.target,
            images=options.image,
            **given_in(options),
        )
    if result.stop_reason == "waiting":
        questions = questions_as_text(options.id, result.metadata["questions"])
        tell(f"\nThe run waits for a person. Answer, then run this command again.\n{questions}")
    return result


def given_in(options: argparse.Namespace) -> dict[str, Any]:
    session = None if options.session is None else Session(options.session, options.db)
    return {"session": session, "context": options.context and load(options.context), "confirm": not options.yes}


def read_task(given: str | None) -> str:
    if given == "-" or (given is None and sys.stdin and not sys.stdin.isatty()):
        data = sys.stdin.buffer.read(MAX_TASK_BYTES + 1)
        if len(data) > MAX_TASK_BYTES:
            raise ConfigError(f"The task on standard input is larger than {MAX_TASK_BYTES // 2**20} MB.")
        try:
            given = data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise ConfigError("The task on standard input is not UTF-8 text.") from None
    if not (given and given.strip()):
        raise ConfigError("There is no task. Give it in quotes after the target, or on standard input.")
    return given.strip()


def cassette_in(options: argparse.Namespace) -> AbstractContextManager[None]:
    if options.record:
        _check_recordable(options)
    if options.replay and not options.replay.exists():
        raise ConfigError(f"There is no cassette at {options.replay}. Make one with --record.")
    if options.replay and options.record and options.fork_at is not None:
        return fork(options.replay, options.record, at=options.fork_at)
    if options.fork_at is not None or (options.replay and options.record):
        raise ConfigError("A fork needs all three: --replay OLD --fork-at STEP --record NEW.")
    if options.record:
        return cassette(options.record, "record")
    return cassette(options.replay) if options.replay else nullcontext()


def _check_recordable(options: argparse.Namespace) -> None:
    file = options.record.expanduser().resolve()  # as the cassette will read the name
    if file.is_file() and file.stat().st_size and not is_cassette(file):
        raise ConfigError(f"{options.record} is not a cassette, so --record will not replace it.")
    if options.replay:  # a recording that fails is kept beside the older one
        refuse_to_replace([file, file.with_name(f"{file.name}.partial")], [options.replay], "the replayed cassette")
    if options.session:
        apart_from_the_database(file, locate(options.db, DEFAULT_FILE))
