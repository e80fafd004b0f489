"""Supervisor: a model hands the task to a researcher or a coder, and says when it is done."""

from pathlib import Path

from zteam import LLM, BaseAgent, Team, modes
from zteam.actions import DocumentSearch, Python

TASK = "What is the square root of 42?"


def build() -> Team:
    llm = LLM()
    search = DocumentSearch(Path(__file__).parent / "documents")
    members = [
        BaseAgent("researcher", "You look up facts about companies. You do no mathematics.", llm, [search]),
        BaseAgent("coder", "You do calculations by running Python.", llm, [Python()]),  # live, it needs zteam[python]
    ]
    return Team(members, modes.supervisor(llm))


if __name__ == "__main__":
    build()(TASK)
