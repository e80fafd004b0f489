"""Having a model choose the next speaker."""

from collections.abc import Callable, Sequence

from zteam.commons.chat import Prompt
from zteam.commons.errors import ConfigError
from zteam.commons.results import Message
from zteam.llm.model import Model, ask, window_of
from zteam.prompts import coordination
from zteam.protocol import strip_reasoning
from zteam.protocol.choices import read_choice
from zteam.runtime.members import description_of
from zteam.teams.conversation import Conversation

MAX_ATTEMPTS = 3

# From each member's description, the messages, the names on offer and the context window.
WritePrompt = Callable[[dict[str, str], Sequence[Message], Sequence[str], int], Prompt]


class Chooser:
    def __init__(self, llm: Model, conversation: Conversation, write_prompt: WritePrompt) -> None:
        self.members = {member.name: member for member in conversation.members}
        self._llm = llm
        self._conversation = conversation
        self._write_prompt = write_prompt
        self._fallbacks: list[dict[str, str | int]] = []
        self._last_reply = ""

    @property
    def last_speaker(self) -> str | None:
        replies = self._conversation.replies
        return replies[-1].source if replies else None

    def choose(self, names: Sequence[str], also_known: Sequence[str] = ()) -> str | None:
        """One of `names` or `also_known`, or `None` when the model will not name one."""
        if len(names) == 1:
            return names[0]
        if self._llm is None:
            raise ConfigError("A model has to choose the next speaker, but llm is None.")
        roles = {name: description_of(member) for name, member in self.members.items()}
        prompt = self._write_prompt(roles, self._conversation.messages, names, window_of(self._llm))
        for _ in range(MAX_ATTEMPTS):
            reply = ask(self._llm, prompt)
            self._last_reply = strip_reasoning(reply.text)[0]
            name = None if reply.cut_off else read_choice(self._last_reply, [*self.members, *also_known])
            if name in names or name in also_known:
                return name
            prompt = coordination.ask_again(prompt, self._last_reply, names)
        return None

    def fall_back(self, names: Sequence[str]) -> str:
        """The next of `names` in member order. The result says that the model did not choose it."""
        order = list(self.members)
        after = order.index(self.last_speaker) + 1 if self.last_speaker in order else 0
        name = next(each for each in order[after:] + order[:after] if each in names)
        turn = len(self._conversation.replies) + 1
        self._fallbacks.append({"turn": turn, "reply": self._last_reply, "speaker": name})
        self._conversation.report(fallbacks=self._fallbacks)
        return name
