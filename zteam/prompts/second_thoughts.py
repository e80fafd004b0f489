"""Sending a made-up value back to the model, once, before anything runs."""

from dataclasses import dataclass, replace

from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.tasks import ActObsChainType
from zteam.commons.text import as_text
from zteam.llm.prompt import Objection
from zteam.prompts.chains import Example
from zteam.prompts.grounding import findings, has_quantity, invented_code, invented_figure, is_dead_end
from zteam.prompts.wording import Wording
from zteam.protocol import read_reply
from zteam.protocol.shapes import ActionShape


@dataclass(frozen=True)
class SecondThoughts:
    given: list[str]  # the role, the actions and the task, but no example
    chain: ActObsChainType
    examples: list[Example]
    shape: ActionShape
    words: Wording
    leads_a_team: bool

    def __call__(self, reply: str) -> Objection | None:
        acts = read_reply(reply, self.shape.actions).acts
        if not acts:
            return None
        act, found = acts[-1], findings(self.chain)
        if act.name == FinishAct.action_name:
            if self.leads_a_team and not found:
                return Objection(self.words.nobody_asked, self.shape)
            figure = invented_figure(as_text(act.params.get(INNER_ACT_KEY, "")), [*self.given, *found])
            # It may know the answer, or have worked it out. But not from look-ups that failed or gave no quantity.
            baseless = found and (is_dead_end(found[-1]) or not has_quantity(found))
            shape = replace(self.shape, figures=not baseless)
            return Objection(self.words.invented_figure.format(value=figure), shape) if figure else None
        if act.name in INNER_NAMES:
            return None
        elsewhere = "\n".join(text for example in self.examples for text in (example.task, *findings(example.chain)))
        code = invented_code(act.params, "\n".join([*self.given, *found]), "" if self.leads_a_team else elsewhere)
        return Objection(self.words.invented_code.format(value=code), self.shape) if code else None
