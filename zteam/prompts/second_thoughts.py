"""Sending a made-up value or a needless call back to the model, once, before anything runs."""

import re
from dataclasses import dataclass, replace

from zteam.actions.call import AGENT_CALL_ARG_KEY
from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import as_text, clip
from zteam.llm.prompt import Objection
from zteam.prompts.chains import Example
from zteam.prompts.coach import Coach
from zteam.prompts.grounding import (
    ID_PARAMETER,
    calls,
    codes_in,
    figures_in,
    findings,
    handed_back,
    has_one_like,
    has_quantity,
    invented_code,
    invented_figure,
    is_dead_end,
)
from zteam.prompts.lone_tool import LoneTool
from zteam.prompts.signatures import calculator_among
from zteam.prompts.tool_names import id_parameters
from zteam.prompts.wording import Wording
from zteam.protocol import format_action, read_reply
from zteam.protocol.shapes import ActionShape

_SEARCH = re.compile("search|搜索", re.IGNORECASE)
_TOTAL = re.compile(r"\b(total|sum|average)\b|总[共计和数]|一共|合计|平均", re.IGNORECASE)


@dataclass(frozen=True)
class SecondThoughts:
    given: list[str]  # the role, the actions and the task, but no example
    chain: ActObsChainType
    examples: list[Example]
    shape: ActionShape
    words: Wording
    leads_a_team: bool
    on_track: ActionShape | None  # the look-ups that known ids wait for
    coach: Coach

    def __call__(self, reply: str) -> Objection | None:
        acts = read_reply(reply, self.shape.actions).acts
        if not acts:
            return None
        act, found = acts[-1], findings(self.chain)
        if act.name == FinishAct.action_name:
            answer = as_text(act.params.get(INNER_ACT_KEY, ""))
            objection = self._too_early(act, found) or self._invented_answer(answer, reply, found)
            tool = self.coach.doubted
            return self._refusal(tool, answer, reply, objection) if tool and not found else objection
        if act.name in INNER_NAMES:
            return None
        return self._repeated(act) or self._invented_argument(act, found) or self._detour(act) or self._circling(act)

    def _refusal(self, tool: LoneTool, answer: str, reply: str, otherwise: Objection | None) -> Objection:
        if tool.is_ruled_out_in(reply):  # told to search or to use an action, it would use that one
            guess = invented_figure(answer, self.given)
            otherwise = Objection(self.words.invented_figure, _without(self.shape, tool.name)) if guess else None
        return Objection(self.words.it_fits.format(name=tool.name), self.shape, tool.does_it_fit(), otherwise)

    def _too_early(self, finish: AgentAct, found: list[str]) -> Objection | None:
        if self.leads_a_team and not found:
            return Objection(self.words.nobody_asked, self.shape)
        if not found and any(_SEARCH.search(each.action_name) for each in self.shape.actions):
            return Objection(self.words.not_searched, self.shape)
        if self.on_track and (lead := self.coach.leads.instead_of(finish)):
            return Objection(lead, _without(self.on_track, FinishAct.action_name))
        return None

    def _invented_answer(self, answer: str, reply: str, found: list[str]) -> Objection | None:
        if self.coach.calculator:  # there was nothing to look up, and its thought may hold several steps
            return None
        sources = [*self.given, *found]
        if any(map(codes_in, found)) and _has_invented_id(answer, "\n".join(sources)):
            # It is in the middle of a chain of ids, and has guessed the next.
            others = _without(self.shape, FinishAct.action_name)
            can_go_on = not is_dead_end(found[-1]) and any(
                each.action_name not in INNER_NAMES for each in others.actions
            )
            return Objection(self.words.invented_figure, others if can_go_on else self.shape)
        # It may know the answer, or have worked it out. But not from look-ups that failed or gave no quantity.
        baseless = found and (is_dead_end(found[-1]) or not has_quantity(found))
        if baseless and not is_dead_end(found[-1]) and has_quantity(self.given[-1:]):
            return None  # worked out from the task. Sent back, the model would repeat its last call
        if not invented_figure(answer, sources):
            return None
        if not baseless and (objection := self._wrong_sum(reply, found)):
            return objection
        return Objection(self.words.invented_figure, replace(self.shape, figures=not baseless))

    def _wrong_sum(self, reply: str, found: list[str]) -> Objection | None:
        """Left the choice, it gives the same sum again."""
        calculator = calculator_among(self.shape.actions)
        amounts = [each for each in found if has_quantity([each])]
        operands = figures_in("\n".join(amounts)) & figures_in(reply)
        is_a_sum = len(operands) > 1 or (len(amounts) > 1 and _TOTAL.search(reply))
        if not (calculator and is_a_sum) or any(act.name == calculator for act, _ in self.chain):
            return None
        return Objection(self.words.use_calculator.format(name=calculator), _without(self.shape, FinishAct.action_name))

    def _repeated(self, act: AgentAct) -> Objection | None:
        results = [seen for each, seen in calls(self.chain) if (each.name, each.params) == (act.name, act.params)]
        if len(results) != 1 or is_dead_end(as_text(results[0])):  # only the first time, since it may be polling
            return None
        return Objection(
            self.words.already_done.format(call=clip(format_action(act), 300)), self.on_track or self.shape
        )

    def _invented_argument(self, act: AgentAct, found: list[str]) -> Objection | None:
        elsewhere = "\n".join(text for example in self.examples for text in (example.task, *findings(example.chain)))
        known = "\n".join([*self.given, *found])
        if self.leads_a_team and (task := act.params.get(AGENT_CALL_ARG_KEY)):
            has_no_id = not found and not re.search(r"\d|\b[A-Z]{3}", f"{as_text(task)} {self.given[-1]}")
            if has_no_id and (advice := self.coach.leads.needs_first(act.name)):
                return Objection(advice, _without(self.shape, act.name))
            borrowed = [code for code in codes_in(as_text(task)) if code in elsewhere and code not in known]
            return (
                Objection(self.words.invented_code.format(name="id", action=act.name), self.shape) if borrowed else None
            )
        name = invented_code(act.params, known, elsewhere)
        if name is None:
            return None
        shape, seen = self.shape, "\n".join([self.given[-1], *(each for each in found if not is_dead_end(each))])
        # Left the choice, it makes the same call again. Anything but an id may be honest, though, and may stand.
        if ID_PARAMETER.search(name) and self.on_track:
            shape = self.on_track
        elif ID_PARAMETER.search(name) and not has_one_like(act.params[name], seen):
            # With no id at all, it would only invent one for another action.
            need_one = [each.action_name for each in shape.actions if id_parameters(each, required=True)]
            shape = _without(shape, act.name, *([] if re.search(r"\d", seen) else need_one))
        return Objection(self.words.invented_code.format(name=name, action=act.name), shape)

    def _detour(self, act: AgentAct) -> Objection | None:
        lead = self.coach.leads.instead_of(act)
        return Objection(lead, self.on_track or self.shape) if lead else None

    def _circling(self, act: AgentAct) -> Objection | None:
        code = handed_back(act, self.chain, self.given[-1])
        return Objection(self.words.handed_back.format(code=code, name=act.name), self.shape) if code else None


def _without(shape: ActionShape, *names: str) -> ActionShape:
    return replace(shape, actions=[each for each in shape.actions if each.action_name not in names])


def _has_invented_id(answer: str, known: str) -> bool:
    return any(code[0].isupper() and code not in known for code in codes_in(answer))
