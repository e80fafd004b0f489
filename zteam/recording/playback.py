"""What cassettes and stored runs have in common: telling a run what its recording holds next."""

from functools import cached_property
from typing import Any

from zteam.agents.aids import AIDS as TODAYS_AIDS
from zteam.agents.aids import make_aids
from zteam.commons.chat import Call
from zteam.commons.results import Message
from zteam.commons.text import as_data
from zteam.recording import legacy
from zteam.recording.format import AIDS, Entry, as_stored, entry_key
from zteam.recording.reader import Recording
from zteam.recording.retired import RETIRED
from zteam.runtime.effects import TOOL
from zteam.runtime.interceptor import Interceptor, Past
from zteam.runtime.logbook import HUMAN
from zteam.runtime.people import CONFIRM
from zteam.runtime.scope import AGENT, Scope


class Playback(Interceptor):
    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self.recording = recording

    def stored(self, scope: Scope, key: str) -> Entry | None:
        """The entry with this key, if it still applies at `scope`."""
        return self.recording.entries.get(key)

    def note(self, scope: Scope, entry: Entry) -> None:
        """Store an entry that is no effect."""
        raise NotImplementedError

    def kind_ahead(self, scope: Scope) -> str | None:
        return entry.kind if (entry := self.stored(scope, scope.next_address)) else None

    def confirms_ahead(self, scope: Scope, call: Call | None) -> bool | None:
        if not (entry := self.stored(scope, scope.next_address)):
            return None
        if (entry.kind, entry.name) == (HUMAN, CONFIRM):
            return True
        if not (call and self.can_go_live):
            return False
        # Only a call that will be replayed may go unconfirmed because its recording did.
        is_replayed = (entry.kind, entry.name, entry.request) == (TOOL, call.name, as_stored(as_data(call.arguments)))
        return False if is_replayed else None

    def aids_for(self, scope: Scope, chosen: list[str]) -> list[Any]:
        entry = self.stored(scope, entry_key(AIDS, scope.address)) or Entry(at=scope.address, kind=AIDS, result=chosen)
        self.note(scope, entry)
        aids = make_aids(
            list(map(str, entry.result)) if isinstance(entry.result, list) else chosen, TODAYS_AIDS | RETIRED
        )
        return [legacy.AsRecorded(self, aids)] if scope.address in self._old_places else aids

    def past_of(self, scope: Scope) -> Past | None:
        if scope.address not in self._old_places or scope.diverged:
            return None
        ending, fields = self.old_ending(scope), ("text", "completed", "stop_reason")
        said = Message(scope.name, *map(ending.result.get, fields)) if ending else None
        return Past(scope.next_address in self._old_places, said)

    def old_ending(self, scope: Scope) -> Entry | None:
        ending = self.stored(scope, entry_key(AGENT, scope.address))
        match ending and legacy.is_old(ending) and ending.result:
            case {"text": str(), "stop_reason": str()}:
                return ending
        return None

    @cached_property
    def _old_places(self) -> set[str]:
        """The addresses at or above anything that an earlier release recorded."""
        old = (each.at for each in self.recording.entries.values() if legacy.is_old(each))
        return {place for at in old for place in (at, *addresses_above(at))}


def addresses_above(address: str) -> list[str]:
    parts = address.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]
