"""From runs to the model calls that are learned: their own, and what data seldom shows but every chat needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.agents import BaseAgent
from zteam.agents.confirming import refusal_of
from zteam.agents.turn import AgentTurn
from zteam.commons.chat import Call
from zteam.commons.history import PastCall, Worked
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.steps import Step
from zteam.commons.text import as_text
from zteam.llm.tuned import TUNED_WINDOW, Tool, Tuning
from zteam.prompts.side_questions import QUESTION, intent_prompt
from zteam.runtime.ledger import REQUEST
from zteam.tuning.chains import Chain, Run
from zteam.tuning.pupils import Exchange, Pupils

Lesson = Sequence[Exchange]  # the calls of one conversation

_WITH_AN_EARLIER_TURN = 6  # one chain in so many
_WITH_A_REFUSAL = 8  # of those with a change
_MOST_SIDE_QUESTIONS = 300
# A user's no, and the answer to it, in English and in Chinese.
_NOES = ("no", "No, thanks.", "Never mind.", "cancel", "That is not it."), ("不", "不要", "算了", "不对", "取消")
_INSTEAD = ("No. ", ""), ("不对。", "")
_NOT_MADE = "All right, I have not made that change.", "好的，我没有做这项更改。"


def lessons_from(runs: Sequence[Run], pupils: Pupils) -> list[Lesson]:
    own = [chain for run in runs for chain in run.chains]
    chains = [*_some_after_another(own, pupils.outermost), *_some_refused(own, pupils)]
    return [*map(pupils.exchanges, chains), *_intents(runs, pupils)]


def tuning_for(lessons: Sequence[Lesson]) -> Tuning:
    """What the model's folder must say of these lessons."""
    firsts = [(each[0].prompt.is_side_question, each[0].short) for each in lessons]
    tools = {short.subject: short.tools for is_aside, short in firsts if not is_aside}
    return Tuning(
        agents={agent: {name: Tool(**each) for name, each in own.items()} for agent, own in tools.items()},
        side_questions=sorted({short.subject for is_aside, short in firsts if is_aside}),
    )


def _some_after_another(chains: Sequence[Chain], agent: str) -> Iterator[Chain]:
    """A model that has only ever seen a first turn goes astray in a chat, so some chains follow an unrelated one."""
    count, previous = 0, None
    for chain in chains:
        if chain.agent == agent and chain.answer and not (chain.briefing.earlier or chain.briefing.said):
            count, earlier, previous = count + 1, previous, chain
            if earlier and count % _WITH_AN_EARLIER_TURN == 0:
                turn = _as_a_turn(earlier, with_calls=count % (2 * _WITH_AN_EARLIER_TURN) > 0)
                chain = replace(chain, briefing=replace(chain.briefing, earlier=turn))
        yield chain


def _as_a_turn(chain: Chain, with_calls: bool) -> list[Message]:
    """A session keeps a turn's calls, and a client's history does not."""
    steps = (each for each in chain.steps if with_calls and not each.error and each.call.name not in INNER_NAMES)
    calls = [PastCall(each.call.name, each.call.arguments, as_text(each.result), each.thought) for each in steps]
    return [Message(TASK_SOURCE, chain.briefing.task), Worked(chain.agent, chain.answer, calls=calls)]


def _some_refused(chains: Sequence[Chain], pupils: Pupils) -> Iterator[Chain]:
    """A model that has only seen its changes made would say so after a no too, so copies of some are refused.

    The user says just no, or asks for what another chain did.
    """
    changing = set(pupils.tools_that_change())
    for agent in (each for each in pupils if isinstance(each, BaseAgent)):
        own = [each for each in chains if each.agent == agent.name and _first_change(each, changing) is not None]
        for number in range(_WITH_A_REFUSAL - 1, len(own), _WITH_A_REFUSAL):
            chain, other, turn_taken = own[number], own[number - 1], number // _WITH_A_REFUSAL
            turn, at = AgentTurn(agent, chain.briefing.as_task()), _first_change(chain, changing) or 0
            if turn_taken % 2:
                said, rest = turn.in_its_language(*_INSTEAD)[turn_taken // 2 % 2] + other.briefing.task, other.steps
            elif FinishAct in pupils.actions[agent.name]:
                noes, answer = turn.in_its_language(*_NOES), {INNER_ACT_KEY: turn.in_its_language(*_NOT_MADE)}
                said, rest = noes[turn_taken // 2 % len(noes)], [Step(Call(FinishAct.action_name, answer), "", "done")]
            else:
                continue
            refused = replace(chain.steps[at], result=refusal_of(chain.steps[at].call.name, said, turn))
            yield replace(chain, steps=[*chain.steps[:at], refused, *rest])


def _first_change(chain: Chain, changing: set[str]) -> int | None:
    return next((at for at, step in enumerate(chain.steps) if step.call.name in changing), None)


def _intents(runs: Sequence[Run], pupils: Pupils) -> list[Lesson]:
    """Whether a task wants a change, going by whether its run tried one. The user is told when none was made."""
    changing, labelled = set(pupils.tools_that_change()), []
    for run in runs:
        able = {each.action_name for chain in run.chains for each in pupils.actions[chain.agent]}
        called = {step.call.name for chain in run.chains for step in chain.steps}
        if able & changing:
            prompt = intent_prompt(run.task, run.chains[-1].briefing.earlier, TUNED_WINDOW)
            labelled.append(Exchange(prompt, REQUEST if called & changing else QUESTION))
    spread = labelled[:: len(labelled) // _MOST_SIDE_QUESTIONS + 1]
    return [[each] for each in spread] if len({each.reply for each in spread}) > 1 else []
