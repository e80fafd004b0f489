"""Selector with rules of your own: a person must APPROVE the plan before anyone works on it."""

import runpy
from pathlib import Path

from zteam import LLM, Human, Message, Team, modes, until

_selector = runpy.run_path(str(Path(__file__).with_name("selector.py")))  # the same members and task
TASK = _selector["TASK"]


def next_speaker(messages: list[Message]) -> str | None:
    last = messages[-1]
    approved = any(each.source == "user" and each.content.upper() == "APPROVE" for each in messages)
    if not approved:
        return "user" if last.source == "planner" else "planner"
    return "searcher" if last.source == "user" else None  # None leaves it to the model


def build() -> Team:
    llm = LLM()
    user = Human("user", "Approves the plan.")
    mode = modes.selector(llm, _selector["SELECTOR_PROMPT"], selector_func=next_speaker)
    return Team([*_selector["members"](llm), user], mode, until=until.speaker("analyst") | until.max_messages(10))


if __name__ == "__main__":
    build()(TASK)
