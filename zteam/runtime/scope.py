"""A place in a run's tree: an agent at work, one parallel branch, or one effect."""

import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from zteam.commons.errors import ConfigError
from zteam.commons.events import AgentFinished, AgentStarted, Event
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.requests import Confirm, Request
from zteam.commons.results import COMPLETED, Budget, Message, Source, Usage
from zteam.commons.steps import Step
from zteam.commons.tasks import TaskPackage
from zteam.runtime.run import Run
from zteam.runtime.signals import BudgetSpent

if TYPE_CHECKING:
    from zteam.runtime.interceptor import Interceptor
    from zteam.runtime.ledger import Line
    from zteam.runtime.logbook import Logbook
    from zteam.runtime.people import Heard
    from zteam.runtime.voice import Voice

AGENT = "agent"
BRANCH = "branch"

_current: ContextVar["Scope | None"] = ContextVar("zteam_scope", default=None)
_naming = threading.Lock()
_NO_LIMITS, _NOTHING, _ONE_STEP = Budget(), Usage(), Usage(steps=1)


class Handed(NamedTuple):
    """How an agent came by the conversation."""

    by: tuple[Any, ...]  # those that handed it on, the first one first
    onward: Sequence[Any]  # the rest of the way to the agent that had it in the last turn
    may_return: bool


class Scope:
    """Its `address` depends on what the program did, never on how its threads were scheduled."""

    _token: Token["Scope | None"]

    # Of an agent's scope. `notice` is the `StopNotice` that stands in for its answer.
    member: Any = None
    task: TaskPackage | None = None
    opening: list[Message] | None = None  # of a run that has waited: its history, task, requests and answers
    stop_reason = COMPLETED
    notice: Any = None
    speaks_through_members = False
    could_change = False  # an agent here or below had a tool with changes=True
    ran_own_code = False  # a member here or below may have acted without any tool
    instruction: str | None = None  # as its function gave it
    voice: "Voice | None" = None  # the run's, if this agent's answer will be the run's
    recalls: Callable[[Any], bool] | None = None  # whether its session has a value, where the history is abridged
    is_consulted = False  # by a manager or a team
    handed: Handed | None = None
    hands_back_to: Any = None
    answered_by: "Scope | None" = None  # the agent that it handed the conversation to
    on_change: Callable[[], None] | None = None  # called whenever the ledger gains news from here or below
    # Of an effect's, and of a member's that a manager's model called.
    request: Any = None
    error: BaseException | None = None
    streamed = False
    follower: Any = None  # takes each piece of a streamed reply
    served_by: tuple[str | None, str] | None = None  # a model's name, and its kind of server
    asked: Request | None = None  # of a person
    is_change = False
    # While a user's hook or model has the prompt.
    exchange: Any = None
    salt = ""  # of idempotency keys, on the root
    is_at_terminal = False  # on the root: whoever sits at the terminal is the run's user

    def __init__(self, run: Run, parent: "Scope | None", address: str, kind: str, name: str) -> None:
        self.run = run
        self.parent = parent
        self.address = address
        self.kind = kind
        self.name = name
        self.interceptor: Interceptor | None = parent.interceptor if parent else None
        self.agent: str = name if kind == AGENT else parent.agent if parent else ""
        self.depth: int = (parent.depth if parent else -1) + (kind == AGENT)
        self.context: Any = parent.context if parent else None
        self.confirm: Confirm = parent.confirm if parent else True
        self.logbook: Logbook | None = parent.logbook if parent else None
        self.usage = _NOTHING
        self.messages: list[Message] = []
        self.steps: list[Step] = []
        self.lines: list[Line] = []  # of the run's ledger
        self.findings: list[Any] = []  # what tools returned, and what people and programs said
        self.lookups: list[Step] = []  # the steps whose tools returned
        self.heard: list[Heard] = []  # what the user was asked, and answered
        self.intents: dict[str, str] = {}  # by message, what a model took the user to want
        self.sources: list[Source] = []
        self.metadata: dict[str, Any] = {}
        self.toolsets: dict[int, list[Any]] = {}  # the actions of each, by its id
        self.budget = _NO_LIMITS
        self.deadline: float | None = None
        self.budget_holders: tuple[Scope, ...] = parent.budget_holders if parent else ()
        # Something before this point was performed anew, so what was recorded after it no longer applies.
        self.diverged: bool = parent.diverged if parent else False
        self.thread: int | None = None
        self.children = 0
        self.decisions = 0
        self.step = 0
        self._foreign_children: Counter[str] | None = None

    def __enter__(self) -> Self:
        self.thread = threading.get_ident()
        self._token = _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _current.reset(self._token)
        self.budget_holders = ()  # a holder lists itself; this frees it without waiting for the collector

    @property
    def next_address(self) -> str:
        return f"{self.address}/{self.children + 1}"

    @property
    def speaker(self) -> "Scope":
        """The agent whose answer this one's is."""
        return self.answered_by.speaker if self.answered_by else self

    @property
    def has_children(self) -> bool:
        return bool(self.children or self._foreign_children)

    def child(self, kind: str, name: str = "", identity: Any = None, by_content: bool = False) -> "Scope":
        if self.thread == threading.get_ident() and not by_content:
            address = self.next_address
            self.children += 1
        else:  # a user's threads or tasks share this scope, and arrive in any order
            with _naming:
                if self._foreign_children is None:
                    self._foreign_children = Counter()
            address = f"{self.address}/{name_by_content(name or kind, identity, self._foreign_children)}"
        return Scope(self.run, self, address, kind, name)

    def lineage(self) -> "list[Scope]":
        """This scope, then each one above it."""
        scopes = [self]
        while scopes[-1].parent:
            scopes.append(scopes[-1].parent)
        return scopes

    def hand_up(self) -> None:
        """Tell the parent what happened here, once this scope is done."""
        if self.parent:
            self.parent.messages += self.messages
            self.parent.lines += self.lines
            self.parent.findings += self.findings
            self.parent.lookups += self.lookups
            self.parent.heard += self.heard
            self.parent.could_change |= self.could_change
            self.parent.ran_own_code |= self.ran_own_code
            self.parent.intents |= self.intents
            self.parent.sources += self.sources

    @property
    def is_catching_up(self) -> bool:
        """Whether a run that had waited is going through what it did before, which nobody need be shown again."""
        return bool(self.logbook and self.logbook.is_catching_up)

    def emit(self, event: type[Event], *fields: Any) -> None:
        if self.run.listeners and (event in (AgentStarted, AgentFinished) or not self.is_catching_up):
            happened = event(self.agent, max(self.depth, 0), self.address, *fields)
            for listen in self.run.listeners:
                listen(happened)

    def limit(self, budget: Budget) -> None:
        self.budget = budget
        self.deadline = None if budget.seconds is None else time.monotonic() + budget.seconds
        self.budget_holders = (*self.budget_holders, self)

    def charge(self, usage: Usage) -> None:
        with self.run.lock:
            for scope in self.lineage():
                scope.usage += usage

    def admit(self, address: str, cost: Usage) -> None:
        """Pay for what is about to start, or raise the signal that forbids it."""
        self.run.check()
        with self.run.lock:
            for holder in self.budget_holders:
                spent = holder.spent_cap(cost)
                if self.interceptor:
                    spent = self.interceptor.check_budget(address, holder, spent)
                if spent:
                    raise BudgetSpent(spent, holder.address)
            self.charge(cost)

    def take_step(self) -> None:
        self.step += 1
        self.admit(f"{self.address}/step{self.step}", _ONE_STEP)

    def seconds_left(self, at_most: float) -> float:
        """How long a slow call may take. Raises when a budget's time is already up."""
        for holder in self.budget_holders:
            if holder.deadline is not None:
                at_most = min(at_most, holder.deadline - time.monotonic())
                if at_most <= 0:
                    raise BudgetSpent("seconds", holder.address)
        return at_most

    def spent_cap(self, cost: Usage) -> str | None:
        budget, used = self.budget, self.usage
        if self.deadline is not None and time.monotonic() >= self.deadline:
            return "seconds"
        if cost.steps and budget.steps is not None and used.steps >= budget.steps:
            return "steps"
        if cost.model_calls and budget.model_calls is not None and used.model_calls >= budget.model_calls:
            return "model_calls"
        if cost.model_calls and budget.tokens is not None and used.tokens >= budget.tokens:
            return "tokens"
        return None


def current_scope() -> Scope | None:
    return _current.get()


def current_context() -> Any:
    scope = _current.get()
    return scope.context if scope else None


def program_error(message: str) -> ConfigError:
    """It ends the whole run: no manager may take it for a member's mistake."""
    error = ConfigError(message)
    if scope := _current.get():
        scope.run.failure = error
    return error


@contextmanager
def outside_any_run() -> Iterator[None]:
    """Agents called in the block start runs of their own."""
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)


def this_scope() -> Scope:
    """The current scope, for code that only runs inside one."""
    scope = _current.get()
    if scope is None:
        raise RuntimeError("This only works while an agent is running.")
    return scope


def name_by_content(label: str, identity: Any, seen: Counter[str]) -> str:
    digest = hashlib.sha256(json.dumps(replay_key_of(identity), sort_keys=True).encode()).hexdigest()[:10]
    key = f"{label.replace('/', '_')}@{digest}"
    with _naming:
        seen[key] += 1
        return f"{key}#{seen[key]}"
