"""Whether a task orders a change. A hint must never be the reason for one, so doubt means no."""

import re
from collections.abc import Iterable

from zteam.actions.base import BaseAction
from zteam.prompts.grounding import change_verb
from zteam.prompts.tool_names import is_look_up, stem, things_given, words_in

_REQUEST = re.compile(r"\b(please|(can|could|would|will) you)\b|请(?!问)|帮", re.IGNORECASE)
_QUESTION = re.compile(r"[?？吗]")
_INQUIRY = re.compile(r"\b(whether|tell me|explain|how|why)\b|是否|怎么|如何|为什么", re.IGNORECASE)
_PROHIBITION = re.compile(
    r"\b(no|not|cannot|never|without|if|unless|keep)\b|n['’]t\b|不|无需|请勿|(?<!分)别|如果|要是|除非|保留",
    re.IGNORECASE,
)
_RULE = re.compile(r"\b(always|before|first|must|only|check|confirm)\b|[先只]|之前|必须|务必|确认|核实", re.IGNORECASE)
_SMALL_WORDS = "please can could would will you the a an to into for 请帮我把将的"
_TOKEN = re.compile(r"[A-Za-z\d]+|[^\W_]")
_LONGEST_ORDER = 300


class Orders:
    def __init__(self, task: str, settings: str, named: set[str]) -> None:
        """`settings` are the agent's role and rules, and `named` has the task's words, in English."""
        self._task, self._settings, self._named = task, settings, named
        self._forbids = len(task) > _LONGEST_ORDER or bool(_PROHIBITION.search(task))
        self._asks = not self._forbids and bool(
            _INQUIRY.search(task) or (_QUESTION.search(task) and not _REQUEST.search(task))
        )

    def may_suggest(self, tool: BaseAction) -> bool:
        """The task "Can I still cancel A17?" names cancel_order, and does not ask for it."""
        if verb := change_verb(tool.action_name):
            return not (self._forbids or self._asks) and (stem(verb) in self._named or verb in self._task)
        return is_look_up(tool) or not self._forbids

    def is_just(self, tool: BaseAction, values: Iterable[str]) -> bool:
        """Whether the task says nothing but this call. No list of words could catch every condition."""
        rules = f"{self._settings} {tool.action_desc}"
        if self._forbids or self._asks or _PROHIBITION.search(rules) or _RULE.search(rules):
            return False
        own = " ".join([_SMALL_WORDS, *words_in(tool.action_name), tool.action_desc, *values])
        own += "".join(f" {word}" for name in tool.params_doc for word in words_in(name))
        return bool(things_given(tool) & self._named) and _tokens(self._task) <= _tokens(own)


def _tokens(text: str) -> set[str]:
    return set(_TOKEN.findall(text.casefold()))
