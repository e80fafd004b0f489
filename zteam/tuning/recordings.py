"""Reading chains out of a cassette. Nothing is replayed, so a served run needs no session, context or tool here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_NAMES, FinishAct
from zteam.agents import ChatAgent
from zteam.agents.reading import read_steps
from zteam.commons.briefing import Briefing
from zteam.commons.chat import Call, Reply
from zteam.commons.history import PastCall, Worked
from zteam.commons.requests import WAITING
from zteam.commons.results import Message
from zteam.commons.steps import Outcome, Step
from zteam.commons.text import as_text
from zteam.prompts.wording import wording_for
from zteam.recording.format import Entry, root_of
from zteam.recording.reader import Recording
from zteam.recording.turns import RecordedTurn
from zteam.runtime.effects import MODEL, TOOL
from zteam.runtime.scope import AGENT
from zteam.tuning.chains import Chain, Run, Unusable
from zteam.tuning.pupils import Pupils

_SLIP: Outcome = "invalid"
_NOTHING = ("(empty)", as_text(None))  # what a tool's `None` looks like


def runs_in(path: Path, pupils: Pupils, dropped: Counter[str]) -> Iterator[Run]:
    """The runs that ended with an answer, each with the chains of the agents that gave one."""
    recording = Recording(path)
    recording.load(may_be_cut=True)
    work: dict[str, list[Entry]] = defaultdict(list)
    for entry in recording.entries.values():
        if entry.kind != AGENT:
            work[entry.at.rpartition("/")[0]].append(entry)
    endings = {each.at: each for each in recording.entries.values() if each.kind == AGENT}
    if not endings:
        dropped["their cassette does not say how they ended"] += 1
    chains: dict[str, list[Chain]] = {at: [] for at, each in endings.items() if "/" not in at and _answered(each)}
    for at, ending in endings.items():
        if (root := endings.get(root_of(at))) and root.result.get("stop_reason") == WAITING:
            continue  # the turn that answers it has the whole chain
        calls = [each for each in work[at] if each.kind == MODEL and each.result]
        asked = [each for each in map(recording.whole, calls) if "aside" not in each.request]
        try:
            if asked and not (root_of(at) in chains and _answered(ending)):
                raise Unusable("their run ended without an answer")
            if asked and (ending.agent in pupils or "role" in asked[-1].request):
                chains[root_of(at)].append(_chain(ending, asked, work[at], pupils))
        except Unusable as why:
            dropped[str(why)] += 1
    turn = RecordedTurn.of(recording)
    for at, own in chains.items():
        if own and turn and turn.root == at:
            yield Run(turn.began.task, own, turn.input.context)
        elif own:  # an ending has only the start of its task, and a "yes" in place of the task that waited for it
            yield Run(own[-1].briefing.task if own[-1].agent == endings[at].agent else endings[at].request["task"], own)


def _answered(ending: Entry) -> bool:
    return bool(ending.result["completed"])


def _chain(ending: Entry, asked: list[Entry], work: list[Entry], pupils: Pupils) -> Chain:
    agent, last = pupils.named(ending.agent), asked[-1]
    request, answer = last.request, as_text(ending.result["text"])
    if last.images:
        raise Unusable("they have images")
    if "task" not in request or ("steps" in request) == isinstance(agent, ChatAgent):
        raise Unusable("their prompts were not this agent's own")
    if not all(isinstance(each, str) for each in (request["task"], *request.get("notes", ()))):
        raise Unusable("zteam wrote part of their task, as it does in a vote")
    earlier, said = (list(map(_message, request.get(name, ()))) for name in ("history", "said"))
    briefing = Briefing(earlier, request["task"], said, request.get("notes", ()))
    if isinstance(agent, ChatAgent):
        return Chain(ending.agent, briefing, [], answer)
    actions = pupils.actions[ending.agent]
    replies = [read_steps(Reply.from_data(each.result), actions) for each in asked]
    steps = _sorted_out(list(_steps_before(last, actions)), work)
    if len(asked[0].request.get("steps", ())) == 0:  # or else its first replies are in the cassette of an earlier turn
        written = [step.call for reply in replies for step in reply]
        steps = [each if each.call in written else replace(each, outcome="refused") for each in steps]
    finish = [replace(each, outcome="done") for each in replies[-1][:1] if each.call.name == FinishAct.action_name]
    return Chain(ending.agent, briefing, [*steps, *finish], answer, request.get("instruction"))


def _message(pair: Sequence[Any]) -> Message:
    source, content, *calls = pair
    return Worked(source, as_text(content or ""), calls=[PastCall(**each) for each in calls])


def _steps_before(last: Entry, actions: Sequence[BaseAction]) -> Iterator[Step]:
    """The steps in the last prompt. Its key has their calls, and only its text has their thoughts and whole results."""
    keys, task = last.request["steps"], last.request["task"]
    _, *turns = last.sent.get("text", "").rsplit("\n\n<assistant>\n", len(keys))
    if len(turns) != len(keys):
        raise Unusable("their prompts had been shortened")
    reminder = "\n\n" + wording_for(task).reminder.partition("{task}")[0] + task[:50]
    for key, turn in zip(keys, turns, strict=True):
        said, _, told = turn.partition("\n\n<user>\nObservation: ")
        seen, is_whole, _ = told.rpartition(reminder)
        if key is None:  # an unreadable reply
            continue
        name, arguments, result = key
        written = read_steps(Reply(said), actions, mends_json=False)[0]
        if not is_whole or written.call.name != name:
            raise Unusable("their prompts had been shortened")
        yield Step(Call(name, arguments), seen, _outcome(name, result, seen), thought=written.thought)


def _outcome(name: str, compared: Any, seen: str) -> Outcome:
    """A cassette compares none of zteam's own words, so what it lacks of an observation was a complaint."""
    if compared is None:
        return "done" if seen in _NOTHING or name in INNER_NAMES - {FinishAct.action_name} else _SLIP
    return "done" if seen.startswith(as_text(compared)[:50]) else "refused"  # by a person, in those words


def _sorted_out(steps: list[Step], work: list[Entry]) -> list[Step]:
    """The steps without the slips that the next one mends. A mistake that the rest depends on stays, unlearned."""
    ran = [(Call(each.name, each.request), each.error) for each in work if each.kind == TOOL]
    kept: list[Step] = []
    for number, step in enumerate(steps):
        if kept and step.call == kept[-1].call and (step.error or step.result.startswith(kept[-1].result)):
            continue
        if errors := [error for call, error in ran if call == step.call]:
            # What a tool raised is news, unless other arguments then worked.
            later = steps[number + 1 :]
            is_mended = any(errors) and any(each.call.name == step.call.name and not each.error for each in later)
            step = replace(step, outcome="failed" if step.error and is_mended else "done")
        while not step.error and kept and kept[-1].outcome == _SLIP:
            kept.pop()
            step = replace(step, thought="")  # it speaks of the slip
        kept.append(step)
    return kept
