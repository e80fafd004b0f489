"""`AskUser`: the action with which an agent asks its user a question."""

from typing import Annotated

from pydantic import StringConstraints

from zteam.actions.base import BaseAction
from zteam.commons.changes import unmarked
from zteam.commons.errors import Retry
from zteam.commons.keys import scrub
from zteam.commons.replay_keys import PromptText
from zteam.runtime.people import Asking, Heard, ask_person
from zteam.runtime.scope import current_scope


class AskUser(BaseAction):
    """The run waits for the user's answer, which is then the observation."""

    changes = False
    _may_go_unused = True

    def __init__(self) -> None:
        super().__init__(
            "AskUser",
            PromptText(
                "Ask the user which one they mean when several fit, or for a detail that no action can look up."
            ),
            {"question": PromptText("one short question that names the choices")},
        )

    def __call__(self, question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]) -> str:
        answer = ask_person(Asking("question", question, lambda: unmarked(scrub(question)), name=self.action_name))
        if answer is None:
            raise Retry("The user cannot be asked from here.")
        if scope := current_scope():
            scope.heard.append(Heard(answer, question=question))
        return answer
