"""What a client may see of a run. An exception's text may name private things, so only the log has it."""

import builtins
import re
from collections.abc import Callable

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.errors import Retry
from zteam.commons.events import ActionTaken, AgentFinished, CallFinished, Event, Observed
from zteam.commons.keys import innermost, without_secrets
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text, clip, has_failed
from zteam.protocol import format_action
from zteam.runtime.effects import TOOL
from zteam.runtime.scope import this_scope
from zteam.server.refusals import log_failure

_LONGEST_PROGRESS = 1000
_SHORTEST_HIDDEN = 12
_DETAILS = re.compile(r"( failed with \w+): .*", re.DOTALL)


class Watcher:
    def __init__(self, tell: Callable[[str], None] | None) -> None:
        self._tell = tell
        self._hidden: dict[str, bool] = {}  # each line of each error, and whether an answer may quote it

    def __call__(self, event: Event) -> None:
        error = getattr(event.message.content, "error", None) if isinstance(event, AgentFinished) else None
        if isinstance(event, CallFinished) and event.kind == TOOL:
            error = this_scope().error
        if isinstance(error, Exception):
            cause = innermost(error)
            base = next(each for each in type(cause).__mro__ if each is Retry or each.__module__ == "builtins")
            self.hide(str(cause), base.__name__)
            if base is not Retry:
                log_failure(getattr(event, "name", event.source), error)
        if self._tell and (line := _progress(event)):
            self._tell(f"{event.source} {clip(self.censored(line, is_answer=False), _LONGEST_PROGRESS)}\n\n")

    def hide(self, message: str, base: str) -> None:
        """A model may repeat what it read. "No such order" is about the arguments, so that may be the answer."""
        if base != Retry.__name__:
            is_about_arguments = issubclass(getattr(builtins, base, Exception), ValueError | LookupError)
            lines = map(str.strip, without_secrets(message).splitlines()[:100])
            self._hidden = self._hidden | {each: is_about_arguments for each in lines if len(each) >= _SHORTEST_HIDDEN}

    def censored(self, text: str, is_answer: bool = True) -> str:
        for line, may_be_quoted in self._hidden.items():
            text = text if is_answer and may_be_quoted else text.replace(line, "[details in the log]")
        return text


def _progress(event: Event) -> str:
    match event:
        case ActionTaken(name=name, params=params) if name in INNER_NAMES and name != FinishAct.action_name:
            return f"thinks: {as_text(params.get(INNER_ACT_KEY, ''))}"
        case ActionTaken(name=name, params=params) if name and name not in INNER_NAMES:
            return f"calls: {format_action(AgentAct(name=name, params=params))}"
        case Observed(name=name, observation=seen) if name not in INNER_NAMES and seen is not DEF_INNER_ACT_OBS:
            return f"sees: {_without_details(seen)}"
        case AgentFinished(message=message) if event.depth:
            return f"{'answers' if message.completed else 'stopped'}: {_without_details(message.content)}"
    return ""


def _without_details(text: str) -> str:
    return without_secrets(_DETAILS.sub(r"\1", text) if has_failed(text) else text)
