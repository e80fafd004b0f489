"""Running a served turn again, from nothing but its cassette."""

import math
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from zteam.commons.history import request_message
from zteam.commons.keys import has_strangers
from zteam.commons.requests import Confirm
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage, add_input
from zteam.recording.cassettes import open_player
from zteam.recording.player import Player
from zteam.recording.turns import RecordedTurn
from zteam.recording.typed_contexts import context_from
from zteam.runtime.members import Member, check_member, member_scope, run_member
from zteam.runtime.waits import RequestText, owner_of_a_wait
from zteam.sessions import Session


def replay(member: Member, path: str | os.PathLike[str], *, context: Any = None, real_tools: bool = False) -> Result:
    """Replay a cassette from `zteam serve --record` offline, with the task, history and context that it holds.

    Args:
        member: The agent or team that was served.
        path: The cassette.
        context: A context to use in place of the recorded one, which has no secrets or connections.
        real_tools: Whether your tools really run. Each must then give what it gave in the recording.

    Returns:
        The result of the replayed run.
    """
    check_member(member)
    turn = RecordedTurn.read(Path(path).expanduser())
    with open_player(path, "replay", real_tools) as player:
        player.advice = "run this conversation live with zteam eval"
        return run_again(member, turn, context)


def run_again(
    member: Member, turn: RecordedTurn, context: Any = None, budget: Budget | None = None, confirm: Confirm = None
) -> Result:
    """Run the turn as its server did. Its cassette, or a fork of it, must be open."""
    if context is None:
        context = context_from(turn.input.context, member, str(turn.recording.path))
    token = has_strangers.set(True)
    try:
        task = _task_of(turn, context)
        with TemporaryDirectory() as scratch:  # a fork goes live, and must add no turn to the customer's session
            id = turn.input.session
            session = Session(id, Path(scratch, "session.sqlite"), user="replay") if id else None
            add_input(task, context=context, session=session, confirm=confirm)
            scope = member_scope(member, task)
            scope.address = turn.root  # which is a digest of the context, secrets and all
            scope.is_at_terminal = False
            player = scope.interceptor
            assert isinstance(player, Player)
            player.cut_short = turn.input.cut_short
            request = {name: value for name, value in turn.entry.request.items() if name != "cut_short"}
            player.keep_again(turn.entry.model_copy(update={"request": request}), turn.recording)
            return run_member(member, task, budget or turn.budget, scope)
    finally:
        has_strangers.reset(token)


def _task_of(turn: RecordedTurn, context: Any) -> TaskPackage:
    task = turn.as_sent()
    if wait := turn.wait_for(context):  # it was answered in time, and by its own user
        wait = replace(wait, created=math.inf, owner=owner_of_a_wait(context))
        task.history[-1:] = [request_message(RequestText(wait.signal.request.text, wait=wait))]
    return task
