"""What a chat client asks for itself, such as a title. It quotes the user's words, which must not be acted on again."""

from collections.abc import Sequence
from typing import NamedTuple

from zteam.agents import ChatAgent
from zteam.logging import BaseAgentLogger
from zteam.runtime.members import Member, everyone_in
from zteam.server.refusals import Refusal


class ClientTask(NamedTuple):
    """One of a client's fixed prompts."""

    opening: str  # of the last message
    marks: Sequence[str]  # all are in that message or, where there is no opening, in the system messages
    role: str = "You do what is asked, in the format that is asked for."


# Open WebUI's: a title, tags, follow-ups, search queries and completions; an emoji; merged answers; a choice of tools.
CLIENT_TASKS = (
    ClientTask("### Task:", ["<chat_history>"], "You label chats, in the format that is asked for."),
    ClientTask("Your task is to reflect the speaker's likely facial expression", ["Message: ```"]),
    ClientTask("You have been provided with a set of responses from various models", ["Responses from models:"]),
    ClientTask("", ["Available Tools: ", "Your task is to choose and return the correct tool(s) from the list"]),
    ClientTask("", ["Available Tools: ", "Return an empty string if no tools match the query."]),
)


def client_task_in(message: str, system: str) -> ClientTask | None:
    """Which of them a request with this last message and these system messages is, if any."""
    for task in CLIENT_TASKS:
        if message.startswith(task.opening) and all(
            mark in (message if task.opening else system) for mark in task.marks
        ):
            return task
    return None


def clerk_for(member: Member, task: ClientTask) -> Member:
    """The team's model without its tools."""
    for each in everyone_in(member):
        if llm := getattr(each, "llm", None):
            return ChatAgent(member.name, task.role, llm, logger=BaseAgentLogger())
    raise Refusal(400, "no_model", "This team has no model that could label a chat.")
