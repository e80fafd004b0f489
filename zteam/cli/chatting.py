"""`zteam chat`."""

import argparse
import sys
from typing import Any

from zteam.agents.handoffs import holder_of
from zteam.cli.options import budget_of
from zteam.cli.output import Commands, answer_streamed, conclude, show, steps_shown, tell_failure
from zteam.cli.running import add_run_options, cassette_in, given_in
from zteam.cli.targets import as_one_line, load_member
from zteam.commons.changes import Relay
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.history import as_messages, note_of, with_changes
from zteam.commons.requests import Request, confirms
from zteam.commons.results import TASK_SOURCE, ZTEAM_SOURCE, Message, Result, undoing_of
from zteam.commons.tasks import task_with
from zteam.commons.terminal import tell
from zteam.runtime.keyboard import drop_spare_lines, note_answer
from zteam.runtime.members import Member, run_member


def register(commands: Commands) -> None:
    parser = commands.add_parser("chat", help="talk with an agent or team")
    add_run_options(parser)
    parser.set_defaults(handle=run_chat)


def run_chat(options: argparse.Namespace) -> int:
    if options.db and not options.session:
        raise ConfigError("--db is where --session keeps the conversation. Give both.")
    with cassette_in(options), as_one_line(options.target):
        with steps_shown(not options.quiet):
            chat = _Chat(load_member(options.target), given_in(options), options)
        tell(
            f"Talking with {chat.member.name}. Type /undo to take back its last changes, /new to start afresh, or exit."
        )
        while (line := _next_message()) is not None:
            if line == "/new":
                chat.start_afresh()
            elif line == "/undo":
                chat.undo()
            elif line or chat.may_pass:
                chat.say(line)
    return chat.status


class _Chat:
    def __init__(self, member: Member, given: dict[str, Any], options: argparse.Namespace) -> None:
        self.member, self.status, self._options = member, 0, options
        self._given = given | {"confirm": given["confirm"] and _leave_to_the_next_message}
        self._history: list[Message] = []  # without a session
        self._waiting: Result | None = None
        self._last_to_change: Result | None = None

    @property
    def may_pass(self) -> bool:
        return bool(self._waiting and self._waiting.request and self._waiting.request.kind == "turn")

    def say(self, line: str) -> None:
        name, options = self.member.name, self._options
        note_answer(line if self._waiting else None)
        earlier = as_messages(self._waiting, name) if self._waiting and not options.session else self._history
        relay = Relay()
        try:
            with answer_streamed(relay), steps_shown(not options.quiet):
                result = run_member(self.member, task_with(line, name, earlier, **self._given), budget_of(options))
        except LLMError as error:  # the conversation is worth more than one turn
            tell_failure(error, str(error))
            self.status = 1
            if error.changes:
                self._last_to_change = None
                if not self._waiting:  # whose run knows of them
                    self._remember([Message(TASK_SOURCE, line)], error)
            return
        if result.request and result.request.calls and self._waiting and confirms(line):
            drop_spare_lines()
        self.status, self._waiting = conclude(result, relay), result if result.request else None
        if any(each.may_have_acted for each in result.changes):
            self._last_to_change = result
        name = holder_of(self.member, result.messages)
        if not result.request and (result.answer is not None or result.changes):
            said = [
                each for each in result.messages[len(self._history) :] if each.source in (TASK_SOURCE, ZTEAM_SOURCE)
            ]
            self._remember(
                said + ([] if result.answer is None else [Message(name, result.answer)]),
                result,
            )

    def undo(self) -> None:
        result = self._last_to_change
        with steps_shown(not self._options.quiet):
            before = getattr(result and undoing_of(result), "undone", "")
            account = result.undo().account if result else ""
        show(account) if account else tell("There is no change that /undo can take back.")
        if result and (undone := undoing_of(result).undone) != before:
            if result is self._waiting:
                tell("The open request is withdrawn.")
                self._history, self._waiting = as_messages(result, self.member.name) * (not self._options.session), None
            elif not self._options.session:
                self._history = [*self._history, note_of(undone)]

    def start_afresh(self) -> None:
        if self._options.session:
            tell("A session keeps all its turns. To start afresh, leave, and name another with --session.")
        else:
            self._history, self._waiting = [], None

    def _remember(self, turn: list[Message], ending: Result | LLMError) -> None:
        if not self._options.session:
            self._history = with_changes([*self._history, *turn], self.member.name, ending.changes)


def _leave_to_the_next_message(request: Request) -> None:
    return None


def _next_message() -> str | None:
    if sys.stdin.isatty():
        print("\nyou> ", end="", file=sys.stderr, flush=True)
    try:
        line = input().removeprefix("\ufeff").strip()
    except (EOFError, KeyboardInterrupt):
        return None
    return None if line.lower() in ("exit", "/exit", "quit", "退出") else line
