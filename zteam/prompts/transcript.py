"""An agent's conversation so far, which each step extends and does not write again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from zteam.actions.inner import INNER_ACT_KEY, FinishAct, ThinkAct
from zteam.commons.chat import Call, ChatMessage, Reply
from zteam.commons.images import images_in
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import as_text, clip, clip_to_tokens, is_empty_list
from zteam.llm.window import fit
from zteam.prompts.chains import COPIED, SAME_REPLY, UNREADABLE, turns
from zteam.prompts.setup import Setup
from zteam.protocol.formatting import format_reply

_LONGEST_PHRASE = 3  # in words. More is a query or a sentence

# By the id of an act, the reply that it came in and the call that it was there.
Origins = Mapping[int, tuple[Reply, Call]]


class Transcript:
    """With calls as text."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._written: ActObsChainType = []
        self._messages: list[ChatMessage] = []

    def up_to(self, chain: ActObsChainType, origins: Origins) -> Sequence[ChatMessage]:
        if not (self._messages and self._leads_to(chain)):
            self._written, self._messages = [], self.setup.opening(native=isinstance(self, NativeTranscript))
        self._extend(chain[len(self._written) :], origins)
        self._written, self._messages = chain, list(fit(self._messages, self.setup.window))
        return tuple(self._messages)

    def _extend(self, steps: ActObsChainType, origins: Origins) -> None:
        for thought, act, observation in turns(steps):
            told = f"Observation: {self._seen(act, observation)}\n\n{self.setup.reminder}"
            said = self._in_place_of(act, observation) or format_reply(thought, [act])
            self._messages += [ChatMessage("assistant", said), ChatMessage("user", told, images=images_in(observation))]

    def _seen(self, act: AgentAct, observation: Any) -> str:
        if is_empty_list(observation):  # shown only the brackets, a small model asks again
            words = self.setup.words
            has_phrase = any(
                isinstance(each, str) and 1 < len(each.split()) <= _LONGEST_PHRASE for each in act.params.values()
            )
            return f"[] {words.none_found}" + f" {words.one_keyword}" * has_phrase
        return clip_to_tokens(as_text(observation), self.setup.window // 4) or "(empty)"

    def _in_place_of(self, act: AgentAct, observation: Any) -> str:
        if observation is COPIED:  # at temperature 0 a model repeats a copy for as long as it can see it
            return self.setup.words.copied
        return clip(act.desc or "...", 600) if act.name == UNREADABLE else ""

    def _leads_to(self, chain: ActObsChainType) -> bool:
        """A program may rewrite its agent's memory."""
        ends_a_reply = not self._written or self._written[-1][1] is not SAME_REPLY
        try:
            return ends_a_reply and chain[: len(self._written)] == self._written
        except ValueError:  # two arrays
            return False


class NativeTranscript(Transcript):
    """With each reply's calls in one message, and then a message for each result."""

    def _extend(self, steps: ActObsChainType, origins: Origins) -> None:
        messages, opened_by, opened_at = self._messages, None, 0
        for number, (thought, act, observation) in enumerate(turns(steps), len(self._written)):
            reply, given = origins.get(id(act), (None, Call("", {})))
            echo, tier = (reply.echo, reply.tier) if reply else ({}, 0)
            if said := self._in_place_of(act, observation) or self._as_words(act):
                messages += [
                    ChatMessage("assistant", said, echo=echo, tier=tier),
                    ChatMessage("user", self._seen(act, observation)),
                ]
                opened_by = None
                continue
            if reply is None or reply is not opened_by:
                opened_by, opened_at = reply, len(messages)
                messages.append(ChatMessage("assistant", thought, echo=echo, tier=tier))
            earlier = messages[opened_at].calls
            is_usable = given.id and all(given.id != each.id for each in earlier)
            # Nine letters and digits are the only kind of id that Mistral takes.
            call = Call(act.name, act.params, given.id if is_usable else f"call{number:05d}", given.extra)
            messages[opened_at] = replace(messages[opened_at], calls=(*earlier, call))
            messages.append(
                ChatMessage("tool", self._seen(act, observation), call_id=call.id, images=images_in(observation))
            )

    def _as_words(self, act: AgentAct) -> str:
        is_text = act.name == ThinkAct.action_name or (act.name == "Finish" and FinishAct in self.setup.actions)
        return (as_text(act.params.get(INNER_ACT_KEY) or "").strip() or "...") if is_text else ""
