"""What a run has done so far, kept in memory so that it can stop for its user, and go on by replaying itself."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

from zteam.commons.changes import Change
from zteam.commons.errors import CassetteError
from zteam.commons.images import Image, Shown, images_in
from zteam.commons.keys import scrub
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.results import Source, Usage, split_by_model
from zteam.commons.stored_errors import error_as_data, error_from_data
from zteam.commons.text import as_data, as_text
from zteam.runtime.ledger import CUT_SHORT, Line, lines_in, settle
from zteam.runtime.scope import Scope
from zteam.runtime.signals import Halted, Waiting

T = TypeVar("T")

HUMAN = "human"  # the kind of effect that asks a person


class Kept(NamedTuple):
    """One effect. `request` is kept unless it is a prompt, which may hold the time of day and so differ in a replay."""

    kind: str
    name: str
    request: Any
    result: Any
    error: Any
    usage: Usage
    sources: Sequence[Source]
    lines: Sequence[Line]  # of agents that ran inside it
    could_change: bool

    def to_data(self) -> list[Any]:
        usage = [astuple(self.usage), {name: astuple(each) for name, each in self.usage.by_model.items()}]
        outcome = as_data(self.result), self.error, usage, list(map(astuple, self.sources))
        lines, images = [each.to_data() for each in self.lines], [each.url for each in images_in(self.result)]
        return [self.kind, self.name, replay_key_of(self.request), *outcome, lines, self.could_change, images]

    @classmethod
    def from_data(cls, data: list[Any], context: Any) -> Self:
        kind, name, request, result, error, (total, by_model), sources, lines, could_change, images = data
        usage = split_by_model(Usage(*total), {model: Usage(*each) for model, each in by_model.items()})
        result = Shown(result, list(map(Image.from_url, images))) if images else result
        inside = [Source(*each) for each in sources], [Line.from_data(each, context) for each in lines]
        return cls(kind, name, request, result, error, usage, *inside, could_change)


@dataclass
class SoFar:
    """A run's effects and decisions, by their addresses below its root. Each try at going on adds to the same one."""

    effects: dict[str, Kept] = field(default_factory=dict)
    decisions: dict[str, Any] = field(default_factory=dict)
    changes: Sequence[Change] = ()
    lock: threading.Lock = field(default_factory=threading.Lock)  # held by the try that is going on
    moved_to = ""  # the id of a durable run that has taken it over
    undos: dict[str, str] = field(default_factory=dict)  # why each that was tried has failed, or "", by its change
    undoing: threading.Lock = field(default_factory=threading.Lock)

    def to_data(self) -> dict[str, Any]:
        effects = {at: each.to_data() for at, each in self.effects.items()}
        return {"effects": effects, "decisions": as_data(self.decisions)}

    @classmethod
    def from_data(cls, data: dict[str, Any], context: Any) -> Self:
        effects = {at: Kept.from_data(each, context) for at, each in data["effects"].items()}
        return cls(effects, dict(data["decisions"]))


class Logbook:
    """One pass through a run: it replays what `so_far` has, and adds the rest. No interceptor sees what it replays."""

    def __init__(self, root: Scope, so_far: SoFar, waited: Waiting | None = None, answer: str | None = None) -> None:
        self.so_far, self.waited, self.answer = so_far, waited, answer
        self.is_open, self.is_catching_up = True, waited is not None
        self.raised: list[Waiting] = []
        self.one_request_at_a_time = threading.Lock()
        self._root, self._failures = root.address, list[tuple[Exception, str]]()

    def place_of(self, address: str) -> str:
        return address.removeprefix(self._root)

    def ahead(self, scope: Scope) -> tuple[str, str] | None:
        """The kind and name of the effect that comes next in `scope`, if it is one to replay."""
        kept = self.so_far.effects.get(self.place_of(scope.next_address)) if self.waited else None
        return kept[:2] if kept else None

    def has_waited_at(self, address: str) -> bool:
        return bool(self.waited and self.waited.at == self.place_of(address))

    def replay_or_keep(self, scope: Scope, request: Any, perform: Callable[[], T], is_prompt: bool) -> T:
        at, request = self.place_of(scope.address), None if is_prompt else request
        if self.waited and (kept := self._kept_for(scope, request)):
            return self._replay(scope, kept)  # type: ignore[no-any-return]
        self.is_catching_up = False
        try:
            result = perform()
        except Waiting as signal:
            self.raised.append(signal)
            raise
        except BaseException as error:
            self.go_on_unwinding(scope)
            if isinstance(error, Exception) and not isinstance(error, CassetteError):
                self._keep(scope, request, None, error)
                self._failures += [(error, at)] * (is_prompt or scope.kind == HUMAN)
            elif scope.is_change:
                self._keep(scope, request, None, RuntimeError(CUT_SHORT))
            raise
        self.go_on_unwinding(scope)
        self._keep(scope, request, result, None)
        return result

    def go_on_unwinding(self, scope: Scope) -> None:
        """Raise the signal of any wait below `scope`. A user's code may swallow it, as asyncio.gather can."""
        for signal in self.raised:
            if signal.at.startswith(f"{self.place_of(scope.address)}/"):
                raise signal

    def forget(self, error: BaseException) -> None:
        """Let another try ask the model or the person again, if their failure has ended this one."""
        for failure, at in self._failures:
            if failure is error:
                del self.so_far.effects[at]

    def _kept_for(self, scope: Scope, request: Any) -> Kept | None:
        effects, places = self.so_far.effects, [self.place_of(each.address) for each in scope.lineage()]
        if kept := effects.get(places[0]):
            if (*kept[:2], _compared(kept.request)) == (scope.kind, scope.name, _compared(request)):
                return kept
        elif not any(each in effects for each in places[1:]) and not (
            self.has_waited_at(scope.address) and scope.kind != HUMAN
        ):
            return None
        raise Halted("outdated", "the program has changed since it asked, so it did nothing more. Give the task again")

    def _keep(self, scope: Scope, request: Any, result: Any, error: Exception | None) -> None:
        lines = [replace(each, at=self.place_of(each.at)) for each in lines_in(scope)] if scope.lines else ()
        outcome = result, error and error_as_data(error), scope.usage, scope.sources, lines, scope.could_change
        self.so_far.effects[self.place_of(scope.address)] = Kept(scope.kind, scope.name, request, *outcome)

    def _replay(self, scope: Scope, kept: Kept) -> Any:
        scope.charge(kept.usage)
        scope.sources, scope.could_change = list(kept.sources), kept.could_change
        for each in kept.lines:
            settle(scope, replace(each, at=self._root + each.at, is_posted=False))
        if kept.error:
            raise error_from_data(*kept.error)
        return kept.result


def _compared(request: Any) -> str:
    return scrub(as_text(replay_key_of(request)))
