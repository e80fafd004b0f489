"""What a run asks of a person, and the few answers that count as a yes or a no."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from zteam.commons.chat import Call
from zteam.commons.errors import ConfigError

WAITING = "waiting"  # the stop reason of a run with an open request
LAPSE_SECONDS = 24 * 3600

_APPROVALS = ("y", "yes", "ok", "approve", "approved", "是", "好", "同意", "批准")
_YESES = (
    *(
        "yes",
        "yeah",
        "yep",
        "y",
        "okay",
        "ok",
        "sure",
        "confirmed",
        "confirm",
        "approved",
        "approve",
        "go ahead",
        "do it",
    ),
    *("是的", "是", "好的", "好", "对的", "对", "可以", "确认", "确定", "同意", "批准", "行", "没问题"),
)
_COURTESIES = "please", "thanks", "thank you", "谢谢", "啊", "吧"
_ANY_YES, _ANY_COURTESY = "|".join(_YESES), "|".join(_COURTESIES)
_CONFIRMATION = re.compile(f"(?:please )?(?:{_ANY_YES})(?: ?(?:{_ANY_YES}|{_ANY_COURTESY})){{0,4}}")
_REFUSALS = ("", "n", "no", "no thanks", "不", "否", "不是", "不要", "不用", "不对")


@dataclass(frozen=True)
class Request:
    """Describes what an agent asks of a person. A waiting run has one as `result.request`.

    Attributes:
        kind: The user answers a "confirmation" of changes, a "question" from `AskUser`, or a `Human`'s "turn".
            Someone with authority answers an "approval".
        text: What to show the person.
        calls: The calls that need a yes or a no, each with `name` and `arguments`. A question or a turn has none.
        agent: The name of the agent that asks.
    """

    kind: Literal["confirmation", "question", "turn", "approval"]
    text: str
    calls: list[Call] = field(default_factory=list)
    agent: str = ""

    @property
    def is_for_the_user(self) -> bool:
        """Whether the user answers it, as they do every kind but an approval."""
        return self.kind != "approval"

    def to_data(self) -> dict[str, Any]:
        return vars(self) | {"calls": [{"name": each.name, "arguments": each.arguments} for each in self.calls]}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(data["kind"], data["text"], [Call(**each) for each in data["calls"]], data["agent"])


# False runs changes unattended. A function answers for the user. `None` leaves it to an outer run, and else asks.
Confirm = bool | Callable[[Request], Any] | None


def check_confirm(confirm: Any) -> None:
    if not (isinstance(confirm, bool | None) or callable(confirm)):
        raise ConfigError(f"confirm is False, True or a function of the request, not {confirm!r}.")


def approves(answer: str) -> bool:
    return answer.lower().rstrip(".!。！") in _APPROVALS


def confirms(answer: str) -> bool:
    """Whether the whole message is a yes. "Yes, but only the lamp" is not."""
    return bool(_CONFIRMATION.fullmatch(_bare(answer)))


def is_plain_no(answer: str) -> bool:
    return _bare(answer) in _REFUSALS


def _bare(answer: str) -> str:
    """In lower case, and without quotation marks, or the punctuation that a plain answer may have."""
    text = unicodedata.normalize("NFKC", answer).casefold()
    return " ".join(re.sub("[,.!。\"'“”「」\ufeff]", " ", text).split())
