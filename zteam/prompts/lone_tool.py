"""Whether an agent's only tool suits its task.

Left alone, a small model calls that tool whatever the task. Asked to doubt it, it turns down one task in ten that the
tool could do. So it is asked to doubt, and a refusal gets a second opinion.
"""

import re
from dataclasses import dataclass

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.commons.text import clip
from zteam.llm.prompt import Prompt

_UNFIT = (
    r"(?:{name}|\b(?:tool|function|action)\b|工具)[^.,。，：]{{0,30}}?"
    r"(?:(?:not|n['’]t) (?:\w+ ){{0,2}}(?:applicable|suitable|useful|relevant|related|designed|of use)\b"
    r"|\b(?:unrelated|irrelevant)\b|不适[用合]|无关|(?<![有还])没有?用(?!户))"
)
_JUDGE = "You judge whether a tool is of use for a task. Answer yes or no."
_LONGEST_SHOWN = 1000


def is_specialised(action: BaseAction) -> bool:
    """A general tool, such as read_file or a search, needs only one text. Made to doubt that, the model quits."""
    signature = signature_of(action)
    needed = [each for each in signature.parameters.values() if each.required and not signature.guessed]
    return len(needed) > 1 or any(each.schema.get("type") in ("integer", "number") for each in needed)


@dataclass(frozen=True)
class LoneTool:
    action: BaseAction
    task: str

    @property
    def name(self) -> str:
        return self.action.action_name

    def is_ruled_out_in(self, reply: str) -> bool:
        return bool(re.search(_UNFIT.format(name=re.escape(self.name)), reply))

    def does_it_fit(self) -> Prompt:
        tool = f"{self.name}({', '.join(signature_of(self.action).parameters)}): {self.action.action_desc}"
        question = (
            f"Tool: {clip(tool, _LONGEST_SHOWN)}\nTask: {clip(self.task, _LONGEST_SHOWN)}\n"
            "Can this tool give what the task needs?"
        )
        return Prompt([{"role": "system", "content": _JUDGE}, {"role": "user", "content": question}], None)
