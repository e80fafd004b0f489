"""Finding the turns that a chat client has taken back, when its user edits a message or asks for another answer.

A client does not say so. It only sends a history that ends before those turns.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from zteam.commons import history
from zteam.commons.changes import split_account
from zteam.commons.identities import digest
from zteam.commons.requests import WAITING
from zteam.commons.tasks import Exchange
from zteam.sessions.store import Row

_Fit = tuple[bool, bool, int]  # of a row to an exchange: it has that reply too, it stands, and its place


def exchange_of(message: str, reply: str) -> Exchange:
    """A user's message and the reply to it, as digests. Clients may trim a reply, or drop zteam's own lines."""
    return digest(message), digest(split_account(reply)[0].split())


def rows_to_change(rows: Mapping[str, Row], sent: Sequence[Exchange]) -> dict[str, Row]:
    """The rows to take back, or to bring back, so that the session agrees with the history that a client `sent`."""
    keys = [key for key, row in rows.items() if row.messages and row.task]
    turns, sent = [rows[key] for key in keys], sent[-len(keys) :]
    if not (places := _places_of(sent, turns)):
        return {}
    # A client may send only its latest turns, or reword some, so a gap before this point means nothing.
    returned_to = min((at for at in places.values() if turns[at].is_taken_back), default=len(turns))
    agreed = max((at for at in places.values() if at < returned_to), default=returned_to - 1)
    elsewhere = {task for number, (task, _) in enumerate(sent) if number not in places}
    changed = {}
    for at, row in list(enumerate(turns))[agreed + 1 :]:
        is_gone = at not in places.values()
        if is_gone != row.is_taken_back and not (is_gone and (row.task in elsewhere or not _can_go(row))):
            changed[keys[at]] = row._replace(is_taken_back=is_gone)
    return changed


def _can_go(row: Row) -> bool:
    """A turn from elsewhere was never the client's to take back, and one that waits for an approver still goes on."""
    last = history.from_data(row.messages[-1])
    return row.came_with_history and (last.stop_reason != WAITING or history.is_request(last))


def _places_of(sent: Sequence[Exchange], turns: Sequence[Row]) -> dict[int, int]:
    """The place among the turns of each exchange that has one. It is empty unless the last exchange has."""
    by_task = defaultdict(list)
    for at, row in enumerate(turns):
        by_task[row.task].append((exchange_of("", row.messages[-1]["content"])[1], not row.is_taken_back, at))
    fits = [[(had == reply, stands, at) for had, stands, at in by_task[task]] for task, reply in sent]

    def merit(found: dict[int, _Fit]) -> tuple[int, ...]:
        """A message such as "yes" fits many turns. The best account explains most, and passes over fewest."""
        places = [at for *_, at in found.values()]
        passed = sum(not turns[at].is_taken_back for at in set(range(min(places), max(places))).difference(places))
        return len(found), sum(fit[0] for fit in found.values()), -passed, max(places)

    accounts = [_leading_to(last, fits) for last in (fits[-1] if fits else ())]
    return {number: at for number, (*_, at) in max(accounts, key=merit, default={}).items()}


def _leading_to(last: _Fit, fits: Sequence[Sequence[_Fit]]) -> dict[int, _Fit]:
    """The best earlier turn for each exchange, going back from this turn for the last."""
    found, before = {len(fits) - 1: last}, last[-1]
    for number in reversed(range(len(fits) - 1)):
        if best := max((each for each in fits[number] if each[-1] < before), default=None):
            found[number], before = best, best[-1]
    return found
