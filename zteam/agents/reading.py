"""From a model's reply to the steps that it proposes."""

from collections.abc import Sequence
from itertools import zip_longest

from zteam.actions.base import BaseAction
from zteam.actions.inner import FinishAct
from zteam.actions.parameters import signature_of
from zteam.actions.typed_finish import TypedFinish
from zteam.commons.chat import Call, Reply
from zteam.commons.steps import Step
from zteam.commons.tasks import AgentAct
from zteam.protocol import Reading, read_calls, read_reply


def read_steps(reply: Reply, actions: Sequence[BaseAction], mends_json: bool = True) -> list[Step]:
    """The reply's actions, then whatever stopped the reading, so that the model hears of it."""
    if reply.calls:
        reading = read_calls(reply.calls, reply.thought, actions)
    else:
        reading = read_reply(reply.text, actions, cut_off=reply.cut_off)
    if reply.is_miswritten and not (reading.acts or reading.unknown):
        reading = Reading(prose=reading.prose, problem="malformed")
    reading = _mended(reading, actions) if mends_json else reading
    acts = [*reading.acts, reading.unknown] if reading.unknown else list(reading.acts)
    thought = reading.thought if acts else ""
    if not reading.unknown and (reading.problem or not acts):
        acts.append(AgentAct(name="", desc="" if acts else reading.prose, params={"problem": reading.problem}))
    steps: list[Step] = []
    for act, native in zip_longest(acts, reply.calls[: len(acts)]):
        call = Call(act.name, act.params, native.id, native.extra) if native else Call(act.name, act.params)
        steps.append(Step(call, thought="" if steps else thought, unread=act.desc, origin=reply if native else None))
    return steps


def _mended(reading: Reading, actions: Sequence[BaseAction]) -> Reading:
    """The reading, with any JSON that was written as text decoded: in an argument, or as a whole typed answer."""
    if not reading.acts and reading.problem != "truncated":
        for finish in (each for each in actions if isinstance(each, TypedFinish)):
            if (params := finish.params_in(reading.prose)) is not None:
                return Reading([AgentAct(name=FinishAct.action_name, params=params)])
    for act in reading.acts:
        for action in (each for each in actions if each.action_name == act.name):
            act.params.update(signature_of(action).decoded(act.params))
    return reading
