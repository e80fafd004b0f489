"""The agents for a world, built as a user would: default settings, and one short example each."""

import inspect
from collections.abc import Callable

from questions import question
from worlds import LENGTH, World

from zteam import LLM, AgentAct, BaseAgent, ManagerAgent
from zteam.actions import Calculator

Step = tuple[AgentAct, str]

_TEXT = {
    "role": ("You answer questions about the {0} registry.", "你回答关于{0}登记册的问题。"),
    "member": ("You look up {0} records.", "你负责查询{0}的记录。"),
    "manager": ("You answer questions with the help of your team.", "你在团队的帮助下回答问题。"),
    "id": ("What is the id of the {0} {1}?", "{0}{1}的编号是什么？"),
    "need": ("I need the {0} of {1}.", "我需要{1}的{0}。"),
    "need_id": ("I need the id of {0} first.", "我先要查{0}的编号。"),
    "have": ("I have the answer.", "我已经有答案了。"),
}


def build(world: World, kind: str, llm: LLM, examples: bool) -> BaseAgent:
    other = type(world)(world.theme, world.language, -1)  # where the examples come from
    if not kind.startswith("manager"):
        tools: list[Callable[..., str]] = [*world.chain_tools(), *world.other_tools(), Calculator()]
        agent = BaseAgent("clerk", _say(world, "role", world.labels[0]), llm, tools)
        if examples:
            _teach(agent, other, 0, 1, lambda at, value: _tool_call(other, at, value))
        return agent

    size = int(kind[-1])
    links = range(1, LENGTH + 1) if size == LENGTH else range(size)
    members = {at: _member(world, other, at, llm, examples) for at in links}
    manager = ManagerAgent(llm, "manager", _say(world, "manager"), TeamAgents=members.values())

    def delegate(at: int, value: str) -> Step:
        return AgentAct(name=members[at].name, params={"Task": _ask(other, value, at, at)}), other.chains[0][at]

    if examples:
        _teach(manager, other, links[0], links[1], delegate)
    return manager


def _member(world: World, other: World, at: int, llm: LLM, examples: bool) -> BaseAgent:
    name, subject = world.desk(at)
    member = BaseAgent(name, _say(world, "member", subject), llm, [world.chain_tools()[at]])
    if examples:
        _teach(member, other, at, at, lambda at, value: _tool_call(other, at, value))
    return member


def _teach(agent: BaseAgent, world: World, first: int, last: int, call: Callable[[int, str], Step]) -> None:
    """One example, which uses the links from `first` to `last`."""
    values = [world.names[0], *world.chains[0]]
    chain = []
    for at in range(first, last + 1):
        thought = _say(world, "need", world.labels[at], values[at]) if at else _say(world, "need_id", values[0])
        chain += [(AgentAct(name="Think", params={"response": thought}), "OK"), call(at, values[at])]
    chain += [(AgentAct(name="Think", params={"response": _say(world, "have")}), "OK")]
    chain += [(AgentAct(name="Finish", params={"response": values[last + 1]}), "Task Completed.")]
    agent.add_example(_ask(world, values[first], first, last), chain)


def _ask(world: World, value: str, first: int, last: int) -> str:
    return question(world, value, max(first - 1, 0), last) if last else _say(world, "id", world.labels[0], value)


def _tool_call(world: World, at: int, value: str) -> Step:
    tool = world.chain_tools()[at]
    params = dict.fromkeys(inspect.signature(tool).parameters, value)
    return AgentAct(name=tool.__name__, params=params), tool(**params)


def _say(world: World, key: str, *values: str) -> str:
    return _TEXT[key][world.language == "zh"].format(*values)
