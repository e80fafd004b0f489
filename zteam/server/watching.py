"""What a client may see of a run. An exception's text may name private things, so only the log has it."""

from collections.abc import Iterator
from contextlib import contextmanager

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.errors import Retry
from zteam.commons.events import ActionTaken, AgentFinished, CallFinished, Event, Observed
from zteam.commons.keys import has_strangers, scrub
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text, clip
from zteam.protocol import format_action
from zteam.runtime.effects import TOOL
from zteam.runtime.interceptor import listening
from zteam.runtime.run import Listener
from zteam.runtime.scope import this_scope
from zteam.server.refusals import log_failure

_LONGEST_PROGRESS = 1000

Tell = Listener | None  # of a client that streams


@contextmanager
def watched(tell: Tell) -> Iterator[None]:
    def listen(event: Event) -> None:
        error = getattr(event.message.content, "error", None) if isinstance(event, AgentFinished) else None
        if isinstance(event, CallFinished) and event.kind == TOOL:
            error = this_scope().error
        if isinstance(error, Exception) and not isinstance(error, Retry):
            log_failure(getattr(event, "name", event.source), error)
        if tell:
            tell(event)

    token = has_strangers.set(True)
    try:
        with listening(listen, streaming=tell is not None):
            yield
    finally:
        has_strangers.reset(token)


def progress_in(event: Event) -> str:
    """A paragraph on the event, or "" if it is no news."""
    return f"{event.source} {clip(scrub(line), _LONGEST_PROGRESS)}\n\n" if (line := _progress(event)) else ""


def _progress(event: Event) -> str:
    match event:
        case ActionTaken(name=name, params=params) if name in INNER_NAMES and name != FinishAct.action_name:
            return f"thinks: {as_text(params.get(INNER_ACT_KEY, ''))}"
        case ActionTaken(name=name, params=params) if name and name not in INNER_NAMES:
            return f"calls: {format_action(AgentAct(name=name, params=params))}"
        case Observed(name=name, observation=seen) if name not in INNER_NAMES and seen is not DEF_INNER_ACT_OBS:
            return f"sees: {seen}"
        case AgentFinished(message=message) if event.depth:
            return f"{'answers' if message.completed else 'stopped'}: {message.content}"
    return ""
