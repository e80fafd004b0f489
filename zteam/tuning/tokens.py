"""Turning lessons into tokens, through a chat template that every engine renders alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from zteam.commons.errors import ConfigError
from zteam.commons.keys import scrub
from zteam.tuning.lessons import Lesson

UNLEARNED = -100  # the label that PyTorch's loss ignores
_PROBE = ("system", "user", "assistant", "user")


@dataclass(frozen=True)
class Template:
    """The marks that a base model puts around its turns.

    Its own template may add the date, or rewrite earlier turns, and engines differ on such things. This one cannot.
    """

    opening: str
    after_system: str
    after_user: str
    after_assistant: str

    @classmethod
    def of(cls, tokenizer: Any, name: str) -> Self:
        messages = [{"role": role, "content": f"@@{number}@@"} for number, role in enumerate(_PROBE)]
        try:
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
            opening, after_system, _, after_assistant, after_user = re.split(r"@@\d@@", text)
        except Exception:  # a template raises what it likes
            raise ConfigError(f"{name} has no chat template that takes a system message. Tune a chat model.") from None
        return cls(opening, after_system, after_user, after_assistant)

    def write(self, texts: list[str]) -> str:
        """The prompt for a system message, and then the user's and the assistant's in turn."""
        system, *turns = texts
        ends = self.after_user, self.after_assistant
        said = "".join(text + ends[number % 2] for number, text in enumerate(turns))
        return self.opening + system + self.after_system + said

    def as_jinja(self) -> str:
        opening, after_system, after_user, after_assistant = map(_quoted, vars(self).values())
        return (
            f"{{{{- {opening} -}}}}\n"
            "{%- if messages[0]['role'] == 'system' -%}{{- messages[0]['content'] -}}{%- endif -%}\n"
            f"{{{{- {after_system} -}}}}\n"
            "{%- for message in messages -%}\n"
            "  {%- if message['role'] == 'assistant' -%}\n"
            f"    {{{{- message['content'] -}}}}{{{{- {after_assistant} -}}}}\n"
            "  {%- elif message['role'] != 'system' -%}\n"
            "    {{- message['content'] -}}\n"
            f"    {{%- if add_generation_prompt or not loop.last -%}}{{{{- {after_user} -}}}}{{%- endif -%}}\n"
            "  {%- endif -%}\n"
            "{%- endfor -%}"
        )


@dataclass(frozen=True)
class Sample:
    ids: list[int]
    labels: list[int]  # the same, with `UNLEARNED` for all that the model does not write


def samples_of(lesson: Lesson, template: Template, tokenizer: Any) -> Iterator[Sample]:
    """Each call's prompt and reply. Where a prompt goes on from the last reply, one sample holds both."""

    def encode(text: str) -> list[int]:
        return list(tokenizer.encode(scrub(text).encode(errors="replace").decode(), add_special_tokens=False))

    end = encode(template.after_assistant)[:1]
    ids, labels = list[int](), list[int]()
    for exchange in lesson:
        prompt = encode(template.write([each.text for each in exchange.short.messages]))
        reply = encode(exchange.reply) + end
        if prompt[: len(ids)] != ids:
            yield Sample(ids, labels)
            labels = []
        ids, labels = prompt + reply, labels + [UNLEARNED] * (len(prompt) - len(labels)) + reply
    yield Sample(ids, labels)


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
