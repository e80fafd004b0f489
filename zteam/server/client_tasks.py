"""What a chat client asks for itself. Open WebUI wants a title, tags and follow-ups after each turn."""

from zteam.agents import ChatAgent
from zteam.logging import BaseAgentLogger
from zteam.runtime.members import Member, everyone_in
from zteam.server.refusals import Refusal


def is_client_task(task: str) -> bool:
    return task.startswith("### Task:") and "<chat_history>" in task


def clerk_for(member: Member) -> Member:
    """The team's model without its tools, which would do what the quoted chat asked for once again."""
    for each in everyone_in(member):
        if llm := getattr(each, "llm", None):
            return ChatAgent(
                member.name, "You label chats, in the format that is asked for.", llm, logger=BaseAgentLogger()
            )
    raise Refusal(400, "no_model", "This team has no model that could label a chat.")
