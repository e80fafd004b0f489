"""Turning an effect into an entry, and an entry back into the effect's outcome."""

import time
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from zteam.actions.toolset import TOOLSET
from zteam.commons import errors
from zteam.commons.chat import Prompt
from zteam.commons.images import Image, Shown, images_in
from zteam.commons.keys import scrub
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.requests import WAITING, Request
from zteam.commons.results import Message, Source
from zteam.commons.stored_errors import error_as_data, error_from_data
from zteam.commons.text import as_data, as_text, clip
from zteam.recording.format import IMAGE, VERSION, Entry, as_stored, to_line
from zteam.recording.reader import Recording
from zteam.runtime.effects import MODEL
from zteam.runtime.ledger import Line, account_in, lines_in, settle
from zteam.runtime.scope import AGENT, Scope
from zteam.runtime.signals import BudgetSpent, Halted, Waiting

_LONGEST_TASK = 2000


def entry_for(scope: Scope, request: Any) -> Entry:
    """An entry with no outcome yet."""
    replay_key = as_stored(replay_key_of(request))
    if not isinstance(replay_key, dict):
        replay_key = {"prompt": replay_key}
    return Entry(at=scope.address, kind=scope.kind, agent=scope.agent, name=scope.name, request=replay_key, v=VERSION)


def asks_the_same(recorded: Entry, asked: Entry) -> bool:
    if (recorded.kind, recorded.agent, recorded.name) != (asked.kind, asked.agent, asked.name):
        return False
    # NaN is not equal to itself, but its text is.
    return recorded.request == asked.request or repr(recorded.request) == repr(asked.request)


def ends_the_same(recorded: Entry, now: Entry) -> bool:
    def outcome(entry: Entry) -> str:
        result = entry.result
        if entry.kind == TOOLSET and result:  # each release notes more about a tool
            result = [[each[name] for name in ("name", "description", "schema")] for each in result]
        return to_line([result, entry.error], sort_keys=True)

    return outcome(recorded) == outcome(now)


def ending_of(scope: Scope, task: str, message: Message) -> Entry:
    """For reading only. The whole task is in the agent's first model call."""
    result = {"text": message.content, "completed": message.completed, "stop_reason": message.stop_reason}
    if scope.notice and scope.steps and scope.steps[-1].error:  # no later prompt shows that
        result["complaint"] = clip(as_text(scope.steps[-1].observation), _LONGEST_TASK)
    if not scope.parent and (account := account_in(scope, is_over=message.stop_reason != WAITING)):
        result["account"] = account
    request = {"task": clip(scrub(task), _LONGEST_TASK)}
    return Entry(at=scope.address, kind=AGENT, agent=scope.name, request=request, result=as_stored(result), v=VERSION)


def capture(
    scope: Scope, asked: Entry, request: Any, perform: Callable[[], Any], epoch: float, keep: Callable[[Entry], None]
) -> Any:
    """Perform the effect and `keep` its entry. The result is as a replay will give it."""
    started = time.monotonic()

    def finish(images: Sequence[Image] = (), **outcome: Any) -> None:
        if isinstance(request, Prompt):
            images = [image for message in request.messages for image in (*message.earlier_images, *message.images)]
        for image in images:
            keep(Entry(at=image.digest, kind=IMAGE, result=image.url))
        outcome |= {"images": [each.digest for each in images], "sources": list(map(astuple, scope.sources))}
        outcome["lines"] = as_stored([each.to_data() for each in lines_in(scope)]) if scope.lines else []
        outcome |= {"could_change": scope.could_change, "asked": scope.asked and as_stored(scope.asked.to_data())}
        worded = isinstance(request, Prompt) and not isinstance(request.replay_key, str)
        sent = as_stored({"text": _transcript(request)}) if worded else {}
        timing = {"started": round(started - epoch, 3), "seconds": round(time.monotonic() - started, 3)}
        by_model = {name: astuple(each)[1:] for name, each in scope.usage.by_model.items()}
        cost = {"usage": astuple(scope.usage), "by_model": by_model}
        keep(asked.model_copy(update={"sent": sent, **cost, **timing, **outcome}))

    try:
        given = perform()
        result = as_stored(as_data(given))
    except BudgetSpent as spent:
        finish(spent=(spent.cap, spent.holder))
        raise
    except Halted as halted:
        finish(halted=(halted.stop_reason, halted.why))
        raise
    except Waiting as signal:
        scope.asked = signal.request
        finish(waits=(signal.at, signal.terms))
        raise
    except errors.CassetteError:
        raise
    except Exception as error:
        described, status = error_as_data(error)
        finish(error=described, status=status)
        raise
    finish(images_in(given), result=result)
    return Shown(result, given.images) if isinstance(given, Shown) else result


def _transcript(prompt: Prompt) -> str:
    """One text, so that it shares a prefix with the last even when a message grew in place."""
    return "\n\n".join(f"<{message.role}>\n{message.text}" for message in prompt.messages)


def replay(scope: Scope, entry: Entry, recording: Recording) -> Any:
    scope.charge(entry.cost)
    scope.sources += [Source(*each) for each in entry.sources]
    scope.could_change = entry.could_change
    for each in entry.lines:
        settle(scope, Line.from_data(each, scope.context))
    if entry.spent:
        raise BudgetSpent(*entry.spent)
    if entry.halted:
        raise Halted(*entry.halted)
    if entry.waits and entry.asked:
        raise Waiting(Request.from_data(entry.asked), *entry.waits)
    if entry.error:
        raise error_from_data(entry.error, entry.status)
    if entry.images and entry.kind != MODEL:
        return Shown(entry.result, [Image.from_url(each.result) for each in recording.images_of(entry)])
    return entry.result
