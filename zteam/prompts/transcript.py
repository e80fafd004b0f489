"""An agent's conversation so far, which each step extends and does not write again."""

from collections.abc import Callable, Collection

from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import as_text
from zteam.llm.prompt import ChatMessage
from zteam.llm.window import clip_to_tokens, estimate_tokens, fit
from zteam.prompts.chains import SAME_REPLY, turns
from zteam.prompts.coach import Coach
from zteam.runtime.scope import AGENT, current_scope


class Transcript:
    def __init__(self, system: str, task: str, coach: Coach, window: int) -> None:
        self.coach, self._window = coach, window
        self._written: ActObsChainType = []
        self._messages: list[ChatMessage] = []
        self._sizes: list[int] = []
        self._add("system", system)
        self._add("user", task + coach.opening())

    def leads_to(self, chain: ActObsChainType) -> bool:
        """A program may rewrite its agent's memory."""
        ends_a_reply = not self._written or self._written[-1][1] is not SAME_REPLY
        try:
            return ends_a_reply and chain[: len(self._written)] == self._written
        except ValueError:  # two arrays
            return False

    def extend(self, chain: ActObsChainType, example_answers: Collection[str], in_place_of_a_copy: str) -> None:
        for act, reply, observation in turns(chain[len(self._written) :]):
            seen = clip_to_tokens(as_text(observation), self._window // 4) or "(empty)"
            self._add("assistant", in_place_of_a_copy if is_copy(act, example_answers) else reply)
            self._add("user", f"Observation: {seen}\n\n{self.coach.after(act, seen)}")
        self._written = chain

    def fitted(self) -> list[ChatMessage]:
        return list(fit(self._messages, self._window, self._sizes))

    def _add(self, role: str, content: str) -> None:
        self._messages.append({"role": role, "content": content})
        self._sizes.append(estimate_tokens(content))


def continued(inputs: object, chain: ActObsChainType, start: Callable[[], Transcript]) -> Transcript:
    """The running agent's transcript, unless something that it was written from has changed."""
    scope = current_scope()
    notes = scope.notes if scope and scope.kind == AGENT else {}
    earlier, transcript = notes.get("transcript", (None, None))
    if not (isinstance(transcript, Transcript) and earlier == inputs and transcript.leads_to(chain)):
        transcript = start()
        notes["transcript"] = inputs, transcript
    return transcript


def is_copy(act: AgentAct, example_answers: Collection[str]) -> bool:
    return act.name == FinishAct.action_name and act.params.get(INNER_ACT_KEY) in example_answers
