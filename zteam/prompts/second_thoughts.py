"""Sending a made-up value or a needless call back to the model, once, before anything runs."""

import re
from dataclasses import dataclass, replace

from zteam.actions.call import AGENT_CALL_ARG_KEY
from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.tasks import ActObsChainType
from zteam.commons.text import as_text, clip
from zteam.llm.prompt import Objection
from zteam.prompts.chains import Example
from zteam.prompts.grounding import (
    ID_PARAMETER,
    calls,
    codes_in,
    findings,
    has_one_like,
    has_quantity,
    invented_code,
    invented_figure,
    is_dead_end,
)
from zteam.prompts.wording import Wording
from zteam.protocol import format_action, read_reply
from zteam.protocol.shapes import ActionShape

_SEARCH = re.compile("search|搜索", re.IGNORECASE)


@dataclass(frozen=True)
class SecondThoughts:
    given: list[str]  # the role, the actions and the task, but no example
    chain: ActObsChainType
    examples: list[Example]
    shape: ActionShape
    words: Wording
    leads_a_team: bool
    on_track: ActionShape | None  # the look-ups that known ids wait for

    def __call__(self, reply: str) -> Objection | None:
        acts = read_reply(reply, self.shape.actions).acts
        if not acts:
            return None
        act, found = acts[-1], findings(self.chain)
        if act.name == FinishAct.action_name:
            if self.leads_a_team and not found:
                return Objection(self.words.nobody_asked, self.shape)
            if not found and any(_SEARCH.search(each.action_name) for each in self.shape.actions):
                return Objection(self.words.not_searched, self.shape)
            answer, sources = as_text(act.params.get(INNER_ACT_KEY, "")), [*self.given, *found]
            if any(map(codes_in, found)) and _has_invented_id(answer, "\n".join(sources)):
                # It is in the middle of a chain of ids, and has guessed the next.
                others = [each for each in self.shape.actions if each is not FinishAct]
                can_go_on = not is_dead_end(found[-1]) and any(each.action_name not in INNER_NAMES for each in others)
                return Objection(
                    self.words.invented_figure, replace(self.shape, actions=others) if can_go_on else self.shape
                )
            figure = invented_figure(answer, sources)
            # It may know the answer, or have worked it out. But not from look-ups that failed or gave no quantity.
            baseless = found and (is_dead_end(found[-1]) or not has_quantity(found))
            if baseless and not is_dead_end(found[-1]) and has_quantity(self.given[-1:]):
                return None  # worked out from the task. Sent back, the model would repeat its last call
            shape = replace(self.shape, figures=not baseless)
            return Objection(self.words.invented_figure, shape) if figure else None
        if act.name in INNER_NAMES:
            return None
        results = [
            as_text(seen)
            for earlier, seen in calls(self.chain)
            if (earlier.name, earlier.params) == (act.name, act.params)
        ]
        if len(results) == 1 and not is_dead_end(results[0]):  # only the first time, since it may be polling
            return Objection(
                self.words.already_done.format(call=clip(format_action(act), 300)), self.on_track or self.shape
            )
        elsewhere = "\n".join(text for example in self.examples for text in (example.task, *findings(example.chain)))
        known = "\n".join([*self.given, *found])
        if self.leads_a_team and (task := act.params.get(AGENT_CALL_ARG_KEY)):
            borrowed = [code for code in codes_in(as_text(task)) if code in elsewhere and code not in known]
            return (
                Objection(self.words.invented_code.format(name="id", action=act.name), self.shape) if borrowed else None
            )
        name = invented_code(act.params, known, elsewhere)
        if name is None:
            return None
        # Left the choice, it makes the same call again. Anything but an id may be honest, though, and may stand.
        others = [each for each in self.shape.actions if each.action_name != act.name]
        lacks_it = ID_PARAMETER.search(name) and not has_one_like(act.params[name], "\n".join([self.given[-1], *found]))
        shape = replace(self.shape, actions=others) if lacks_it else self.shape
        if ID_PARAMETER.search(name) and self.on_track:
            shape = self.on_track
        return Objection(self.words.invented_code.format(name=name, action=act.name), shape)


def _has_invented_id(answer: str, known: str) -> bool:
    return any(code[0].isupper() and code not in known for code in codes_in(answer))
