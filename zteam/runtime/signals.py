"""Endings that pass through tools and members. They are not `Exception`s, so `except Exception` lets them by."""

from zteam.commons.requests import WAITING, Request


class Cancelled(BaseException):
    """The run was cancelled."""


class BudgetSpent(BaseException):
    """A cap was reached. It unwinds to the scope at `holder`, the address that was given the budget."""

    def __init__(self, cap: str, holder: str) -> None:
        super().__init__(cap, holder)
        self.cap = cap
        self.holder = holder
        self.stop_reason = f"budget_{cap}"
        self.why = f"the budget of {cap.replace('_', ' ')} is spent"


class Halted(BaseException):
    """The whole run ends here, without an answer: a person said so, or is needed and absent."""

    def __init__(self, stop_reason: str, why: str) -> None:
        super().__init__(stop_reason, why)
        self.stop_reason = stop_reason
        self.why = why


class Waiting(BaseException):
    """The user's next message must answer. The run unwinds, and is replayed to this point when that comes.

    `at` is the place of the request in the run, and `terms` are what must be the same there for the answer to hold.
    """

    stop_reason = WAITING

    def __init__(self, request: Request, at: str, terms: str) -> None:
        super().__init__(request.kind)
        self.request, self.at, self.terms = request, at, terms


class Parked(BaseException):
    """As `Waiting`, for a durable run whose database has the request, and will have the answer."""


class Displaced(BaseException):
    """This process may not go on with a durable run."""
