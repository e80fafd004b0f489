"""Keeping a session's history within its share of the window: turns that no longer fit are summarised, once."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any, cast

from zteam.actions.seen import unseen
from zteam.commons import history
from zteam.commons.chat import Prompt, Reply
from zteam.commons.errors import CassetteError, DurableError
from zteam.commons.keys import describe_error
from zteam.commons.results import Message
from zteam.commons.text import clip_to_tokens, estimate_tokens
from zteam.llm.model import ask, learn_window, smallest_window_of
from zteam.prompts.abridging import as_old, room_for_the_last, size_of_turn, with_short_results
from zteam.prompts.budget import batch_room, history_room, summary_room
from zteam.prompts.summary import prompts_on_the_agents, prompts_on_the_user, shortening_prompt, with_headings
from zteam.protocol import strip_reasoning
from zteam.runtime.effects import SESSION, effect
from zteam.runtime.members import Member, everyone_in
from zteam.runtime.scope import BRANCH, this_scope
from zteam.sessions import store
from zteam.sessions.store import Row, Summary, messages_of

if TYPE_CHECKING:
    from zteam.sessions.session import Session

log = logging.getLogger("zteam")

MOST_WHOLE_TURNS = 100  # however large the window, so that a turn's cost has a bound
_MOST_BATCHES = 3  # in one turn. A long session that has no summary yet gets it over several
_MOST_PARTS = 8  # of one turn, each of half a window. No model has read more of it than that
_FEWEST_NOTES = 2  # of a batch
_FITS_ANY_WINDOW = 200
_RULES, _A_TASK = 200, 300  # in tokens, as a rule


class Summariser:
    """It asks the first model of the agent or team, and goes by the smallest window there."""

    def __init__(self, session: "Session", member: Member) -> None:
        self._db, self._id = session.db, session.id
        self._agents = [each for each in everyone_in(member) if getattr(each, "llm", None)]

    def brought_up_to_date(self, summary: Summary, rows: Sequence[Row]) -> Summary:
        """The summary, with as many of the turns after it as must go. `rows` are the latest of those."""
        turns = list(map(_turn_of, rows))
        if not self._agents or len(turns) < 2 or sum(map(size_of_turn, turns)) < _FITS_ANY_WINDOW:
            return summary
        learn_window(self._agents[0].llm)
        room = self._history_room(max(each.setup for each in rows))
        left = room - size_of_turn(as_messages(summary))
        sizes = [*(size_of_turn(as_old(each)) for each in turns[:-1]), room_for_the_last(turns[-1], left)]
        if sum(sizes) <= left and len(turns) <= MOST_WHOLE_TURNS:
            return summary
        # Half of them go, so that the next few turns need no summary.
        latest = accumulate(reversed(sizes[-MOST_WHOLE_TURNS // 2 :]))
        first_kept = rows[-max(sum(size <= (room - summary_room(room)) // 2 for size in latest), 1)]
        for _ in range(_MOST_BATCHES):
            if not (longer := self._with_a_batch(summary, first_kept.number, summary_room(room))):
                break
            store.put_summary(self._db, self._id, summary := longer)
        return summary

    @property
    def _window(self) -> int:
        return min(smallest_window_of(each.llm) for each in self._agents)

    def _history_room(self, setup: int) -> int:
        """`setup` is what the role and rules took in recent turns, with whatever a function added."""

        def room_of(agent: Any) -> int:
            settings = (getattr(agent, name, "") for name in ("role", "instruction", "constraint"))
            own = estimate_tokens("".join(each for each in settings if isinstance(each, str)))
            window = smallest_window_of(agent.llm)
            return history_room(window, max(own + _RULES, setup) + min(_A_TASK, window // 16))

        return min(map(room_of, self._agents))

    def _with_a_batch(self, summary: Summary, before: int, room: int) -> Summary | None:
        """Each turn is summarised by itself and added, since a model that rewrites a summary loses some of it."""
        rows = [each for each in store.read_between(self._db, self._id, summary.through, before) if messages_of(each)]
        turns = [with_short_results(_turn_of(each)) for each in rows]
        count = max(sum(size <= batch_room(self._window) for size in accumulate(map(size_of_turn, turns))), 1)
        messages, window = [each for turn in turns[:count] for each in turn], self._window
        said = self._notes(prompts_on_the_user(messages, room // 2, window)) if messages else None
        replies = None if said is None else self._notes(prompts_on_the_agents(messages, room // 4, window))
        if replies is None:
            return None
        text = self._shortened(f"{summary.text}\n\n{said}".strip(), room * 3 // 4)
        # The user's words come first. The oldest notes on the replies make way, with no model call.
        replies = _latest_lines(f"{summary.replies}\n{replies}".strip(), room - estimate_tokens(text))
        return Summary(rows[count - 1].number, text, replies)

    def _notes(self, prompts: Iterable[Prompt]) -> str | None:
        """It is `None` if the model gives no reply."""
        lines: list[str] = []
        for prompt in islice(prompts, _MOST_PARTS):
            if not (notes := _whole_lines(self._ask(prompt))):
                return None
            lines += filter(str.strip, notes.splitlines())
        return "\n".join(lines)

    def _shortened(self, text: str, room: int) -> str:
        """Each batch's notes start with the most important, so their last lines go first. A rewrite garbles more."""
        batches = [each.split("\n") for each in text.split("\n\n")]
        while estimate_tokens(text) > room and len(longest := max(batches, key=len)) > _FEWEST_NOTES:
            longest.pop()
            text = "\n\n".join(map("\n".join, batches))
        if estimate_tokens(text) > room:
            reply = self._ask(shortening_prompt(text, room * 3 // 4, self._window))
            text = text if reply.cut_off else _whole_lines(reply) or text  # what is cut off is the latest
        if estimate_tokens(text) > room:
            log.warning("A session's summary is full, and the model did not shorten it. Its oldest lines are left out.")
        return _latest_lines(text, room)

    def _ask(self, prompt: Prompt) -> Reply:
        """An empty reply if there is none. The turn goes on without it, and the next tries again."""
        agent, scope = self._agents[0], this_scope()
        try:
            with scope.child(BRANCH, "summary", prompt, by_content=True):  # a resumed run may find some stored
                return cast(Reply, getattr(agent, "_ask_aside", partial(ask, agent.llm))(prompt))
        except Exception as error:
            if isinstance(error, CassetteError | DurableError) or error is scope.run.failure:
                raise
            log.warning("The old turns of a session could not be summarised: %r", describe_error(error))
            return Reply("")


def _latest_lines(text: str, tokens: int) -> str:
    while estimate_tokens(text) > tokens and "\n" in text:
        text = text.partition("\n")[2]
    return clip_to_tokens(text, tokens)


def _whole_lines(reply: Reply) -> str:
    text = strip_reasoning(reply.text)[0].strip()
    return text.rpartition("\n")[0] or text if reply.cut_off else text


def as_messages(summary: Summary) -> list[Message]:
    text = with_headings(summary.text, summary.replies)
    return [history.summary_message(text)] if text else []


def was_ever_said(session: "Session", value: Any) -> bool:
    """Whether any stored turn holds the value. A summary is a model's word, so `Seen` cannot go by that."""

    def look() -> bool:
        turns = map(_turn_of, store.read_turns(session.db, session.id).values())
        return any(not unseen(value, history.given_in(each)) for each in turns)

    with this_scope().child(BRANCH, "seen", value, by_content=True):  # so that it moves no other effect's address
        return effect(SESSION, {"value": value}, look, name="search")


def _turn_of(row: Row) -> list[Message]:
    return list(map(history.from_data, messages_of(row)))
