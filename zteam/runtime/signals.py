"""Endings that pass through tools and members. They are not `Exception`s, so `except Exception` lets them by."""


class Cancelled(BaseException):
    """The run was cancelled."""


class BudgetSpent(BaseException):
    """A cap was reached. It unwinds to the scope at `holder`, the address that was given the budget."""

    def __init__(self, cap: str, holder: str) -> None:
        super().__init__(cap, holder)
        self.cap = cap
        self.holder = holder
