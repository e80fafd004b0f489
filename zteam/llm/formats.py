"""The four ways to put a prompt to a model. Each gives its reply back in zteam's own language."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Protocol

from zteam.commons.chat import ModelRequest, Prompt, Reply
from zteam.llm.native import Native
from zteam.llm.profile import Profile
from zteam.llm.replies import as_tagged
from zteam.protocol.unfinished import finish_so_far, json_finish_so_far, prose_so_far

FormatName = Literal["text", "grammar", "json", "native"]


class Format(Protocol):
    def suits(self, prompt: Prompt) -> bool: ...

    def write(self, prompt: Prompt, profile: Profile) -> ModelRequest: ...

    def read(self, reply: Reply, prompt: Prompt) -> Reply: ...

    def answer_in(self, prompt: Prompt, request: ModelRequest) -> Callable[[str], str]:
        """A function that finds the answer so far, in the text of an unfinished reply."""


class Text:
    def suits(self, prompt: Prompt) -> bool:
        return True

    def write(self, prompt: Prompt, profile: Profile) -> ModelRequest:
        return ModelRequest(prompt.messages, prompt.settings)

    def read(self, reply: Reply, prompt: Prompt) -> Reply:
        # Some servers lift a model's own <tool_call> text out of the content, though no tools were sent.
        lifted = "".join(as_tagged(each.name, each.arguments) for each in reply.calls)
        return replace(reply, text=(reply.text + lifted).strip(), calls=(), echo={})

    def answer_in(self, prompt: Prompt, request: ModelRequest) -> Callable[[str], str]:
        return finish_so_far if prompt.shape else prose_so_far


class Grammar(Text):
    def suits(self, prompt: Prompt) -> bool:
        return prompt.shape is not None

    def write(self, prompt: Prompt, profile: Profile) -> ModelRequest:
        return ModelRequest(prompt.messages, prompt.settings, constraint=prompt.shape.grammar if prompt.shape else None)


class Json(Grammar):
    def write(self, prompt: Prompt, profile: Profile) -> ModelRequest:
        assert prompt.shape
        first, *rest = prompt.messages
        told = replace(first, text=f"{first.text}\n\n{prompt.shape.json_form}")
        return ModelRequest([told, *rest], prompt.settings, constraint=prompt.shape.schema)

    def read(self, reply: Reply, prompt: Prompt) -> Reply:
        assert prompt.shape
        return super().read(replace(reply, text=prompt.shape.from_json(reply.text)), prompt)

    def answer_in(self, prompt: Prompt, request: ModelRequest) -> Callable[[str], str]:
        return json_finish_so_far


FORMATS: dict[str, Format] = {"text": Text(), "grammar": Grammar(), "json": Json(), "native": Native()}
CONSTRAINING = ("grammar", "json")


def preferences(wanted: str | None, guide: bool, profile: Profile) -> list[tuple[str, str]]:
    """The formats to try, best first, each with the reason for it."""
    server, ranked = profile.server, []
    if wanted:
        ranked.append((wanted, "it was asked for"))
    elif profile.is_hosted:
        ranked.append(("native", "the server is hosted"))
    if guide and server.format != "text":
        ranked.append((server.format, f"{server.name} can enforce it"))
    ranked.append(("text", "no constraint is known to work on this server" if guide else "guide=False"))
    refused = " or ".join(dict.fromkeys(name for name, _ in ranked if name in profile.refused))
    usable = [(name, why) for name, why in ranked if name not in profile.refused]
    return [(name, f"the server does not take {refused}") for name, _ in usable] if refused else usable
