"""Pointing a small model at the actions that take the id it has just been given.

Among many tools it picks one by the nouns in the task, and then invents the id that this tool needs.
"""

import re
from collections.abc import Mapping, Sequence

from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY
from zteam.actions.inner import FinishAct
from zteam.actions.parameters import signature_of
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text
from zteam.prompts.glossary import Glossary
from zteam.prompts.grounding import ID_PARAMETER, LOOK_UP, codes_in, is_dead_end, names_a_change
from zteam.prompts.member_questions import question_about, question_for
from zteam.prompts.namesakes import name_alone, the_one_meant
from zteam.prompts.orders import Orders
from zteam.prompts.tool_names import (
    id_parameters,
    is_look_up,
    kind_of,
    nouns_in,
    stem,
    subjects,
    things_given,
    things_taken,
    words_in,
)
from zteam.prompts.wording import wording_for
from zteam.protocol import format_action

_ABOUT_ALL = re.compile(
    r"\b(all|each|every|total|sum|average|most|least)\b|所有|全部|一共|总|平均|每|最", re.IGNORECASE
)
_LONGEST_READ = 300
_MOST_NAMED = 4


class Leads:
    def __init__(
        self, actions: Sequence[BaseAction], members: Mapping[str, Sequence[BaseAction]], task: str, settings: str
    ) -> None:
        """`members` has the tools that stand behind each member."""
        tools = {**members, **{each.action_name: [each] for each in actions}}
        self._tools, self._members, self._task, self._words = tools, members, task[:_LONGEST_READ], wording_for(task)
        self._takes = {name: things_taken(own) for name, own in tools.items()}
        self._has_ids = any(self._takes.values())
        self._takers: dict[str, list[str]] = {}
        self._kinds: dict[str, set[str]] = {}
        self._followed: set[str] = set()
        in_chinese = [each for own in tools.values() for each in own] if self._has_ids and not task.isascii() else []
        self._glossary = Glossary((subjects(each), each.action_desc) for each in in_chinese)
        self._translated = self._glossary.found_in(self._task)
        self._wanted = nouns_in([self._task]) | self._translated.keys()
        self._orders = Orders(task, settings, set(self._wanted))
        self._arguments: list[str] = []

    def in_task(self) -> str:
        """For "order A17", whatever takes an order_id."""
        leading = {code: self._task.partition(code)[0].strip() for code in codes_in(self._task) if self._has_ids}
        given = {code: nouns_in(text.split()[-1:]) | self._glossary.ending(text) for code, text in leading.items()}
        # Nobody needs to look up what the task gives.
        self._wanted -= set().union(*given.values()) & set().union(*self._takes.values())
        for code, things in given.items():
            if not self._learn(code, things) and (readers := self._readers_of(things)):
                self._takers[code] = readers
            if [*given.values()].count(things) > 1:  # "Show order A17. Cancel order B22."
                self._takers[code] = [*filter(self._only_reads, self._takers.get(code, ()))]
        self._takers = {code: takers for code, takers in self._takers.items() if takers}
        return "".join(
            f"\n{self._words.first_lead.format(code=code, calls=self._calls(code))}" for code in self._takers
        )

    def after(self, act: AgentAct, observation: str) -> str:
        """For the result of get_order, likewise."""
        if not self._has_ids:
            return ""
        self._followed.update(code for code in codes_in(as_text(act.params)) if act.name in self._takers.get(code, ()))
        self._arguments += [as_text(each)[:_LONGEST_READ] for each in act.params.values()]
        if len(observation) > _LONGEST_READ:
            return ""
        if is_dead_end(observation):
            return self._way_back(act)
        tools, given = self._tools.get(act.name, ()), as_text(act.params)
        codes = [code for code in codes_in(observation) if code not in given]
        if codes == [observation.strip()] and (thing := self._read_by_member(act)):
            return self._from_a_record(codes[0], thing)
        meant = self._namesake_meant(act.name, observation)
        takers = [code for code in ([meant] if meant else codes) if self._learn(code, self._gives(act.name))]
        lines = [self._words.meant.format(code=meant)] if meant else []
        if len(tools) == 1 and codes == [observation.strip()]:
            lines += filter(None, [self._label(act.name, codes[0], leads_on=bool(takers))])
        if len(takers) == 1:
            lines.append(self._words.next_lead.format(calls=self._calls(takers[0])))
        elif 1 < len(takers) <= _MOST_NAMED:
            lines.append(self._words.lead.format(codes=", ".join(takers), takers=", ".join(self._takers[takers[0]])))
        return "".join(f"{line}\n" for line in lines)

    def unfollowed(self) -> list[str]:
        """The look-ups that a known id still waits for. Never an action that may change something."""
        return [name for code in self._waiting() for name in self._takers[code] if self._only_reads(name)]

    def instead_of(self, act: AgentAct) -> str:
        """The lead that this action passes over, for something that the task does not name or for an early Finish."""
        waiting = self._waiting()
        if act.name == FinishAct.action_name:
            begun = [self._takers[code] for code in self._followed if code in self._takers]
            waiting = [code for code in waiting if self._takers[code] in begun and _ABOUT_ALL.search(self._task)]
        elif misdirected := self._misdirected(act):
            waiting = misdirected
        elif not self._takes.get(act.name) or self._gives(act.name) & self._wanted or act.name in self.unfollowed():
            return ""
        if not waiting:
            return ""
        calls, takers = self._calls(waiting[0]), self._takers[waiting[0]]
        changes = [name for name in takers if name not in self._members and names_a_change(name)]
        if changes == takers and calls != ", ".join(takers):  # after an example of look-ups, it never gets to this
            return self._words.ready.format(calls=calls)
        may_be_a_check = self._only_reads(act.name) and not all(map(self._only_reads, takers))
        return "" if changes or may_be_a_check else self._words.next_lead.format(calls=calls)

    def needs_first(self, member: str) -> str:
        """Who can turn a name into the id that each of this member's tools takes."""
        needed = [id_parameters(each, required=True) for each in self._tools.get(member, ())]
        names = (name for each in needed for name in each) if all(needed) else ()
        return next(filter(None, map(self._how_to_get, names)), "")

    def _misdirected(self, act: AgentAct) -> list[str]:
        """Its ids, if each waits for another action and is of no kind that this one takes."""
        codes, taken = codes_in(as_text(act.params)), self._takes.get(act.name)
        waiting = self._waiting() if all(map(id_parameters, self._tools.get(act.name, ()))) else []
        return codes if taken and all(code in waiting and not self._kinds[code] & taken for code in codes) else []

    def _how_to_get(self, parameter: str) -> str:
        givers = (name for name in self._tools if self._gives(name) & kind_of(parameter) and not self._takes[name])
        finders = [name for name in givers if not any(names_a_change(each.action_name) for each in self._tools[name])]
        return self._words.not_an_id.format(name=parameter, finders=", ".join(finders[:_MOST_NAMED])) if finders else ""

    def _only_reads(self, name: str) -> bool:
        return all(map(is_look_up, self._tools.get(name, ())))

    def _namesake_meant(self, name: str, observation: str) -> str | None:
        """Never for a change: in "move Ann to Leeds", Leeds does not say which Ann."""
        if self._takes.get(name) or not self._only_reads(name) or _ABOUT_ALL.search(self._task):
            return None
        changes = (each for each, taken in self._takes.items() if taken and not self._only_reads(each))
        if any(self._gives(each) & self._wanted for each in changes):
            return None
        return the_one_meant(observation, self._task)

    def _label(self, name: str, code: str, leads_on: bool) -> str:
        """A bare id or number says nothing of what it is, so the model stops early, doubts it or renames it."""
        if asked := self._asked_for(name):
            return (self._words.label if leads_on else self._words.arrived).format(code=code, thing=asked)
        tool = self._tools[name][0].action_name
        nouns = [each for each in words_in(tool)[1:] if stem(each) not in self._takes[name]]
        if nouns and code[0].isalpha():
            return self._words.label.format(code=code, thing=" ".join(nouns))
        if nouns and LOOK_UP.match(tool) and not self._gives(name) & self._wanted:
            return self._words.beside_the_point.format(code=code, thing=" ".join(map(self._glossary.term_for, nouns)))
        return ""

    def _read_by_member(self, act: AgentAct) -> str:
        """The kind of thing that a reader of records was asked for. Its tools' names do not say."""
        taken = self._takes.get(act.name, set())
        if act.name not in self._members or act.name not in self._readers_of(taken):
            return ""
        others = set().union(*self._takes.values()) - taken
        question = as_text(act.params.get(AGENT_CALL_ARG_KEY, ""))[:_LONGEST_READ]
        asked = others & {stem(word) for word in words_in(question)}
        return asked.pop() if len(asked) == 1 else ""

    def _from_a_record(self, code: str, thing: str) -> str:
        self._kinds[code] = {thing}
        lines = [self._words.label.format(code=code, thing=thing)]
        if question_about(thing, code, self._task) and (readers := self._readers_of({thing})):
            self._takers[code] = readers
            lines.append(self._words.next_lead.format(calls=self._calls(code)))
        return "".join(f"{line}\n" for line in lines)

    def _readers_of(self, things: set[str]) -> list[str]:
        """Such as get_order(order_id), whose name does not say what it leads to."""
        takers = (name for name, taken in self._takes.items() if taken & things)
        return [name for name in takers if all(map(LOOK_UP.fullmatch, self._gives(name))) and self._gives(name)]

    def _waiting(self) -> list[str]:
        return [code for code in self._takers if code not in self._followed]

    def _way_back(self, act: AgentAct) -> str:
        """After a dead end: where the id should have gone, or what turns a name into an id."""
        for code in codes_in(as_text(act.params)):
            if code in self._takers and act.name not in self._takers[code]:
                return self._words.astray.format(code=code, calls=self._calls(code)) + "\n"
        for parameter, value in act.params.items():
            is_a_name = ID_PARAMETER.search(parameter) and not re.search(r"\d", as_text(value))
            if is_a_name and (advice := self._how_to_get(parameter)):
                return advice + "\n"
        if LOOK_UP.match(act.name) and (shorter := name_alone(act)):
            return self._words.name_alone.format(call=format_action(shorter)) + "\n"
        waiting = self._waiting()
        return self._words.first_lead.format(code=waiting[-1], calls=self._calls(waiting[-1])) + "\n" if waiting else ""

    def _asked_for(self, name: str) -> str:
        """The task's Chinese word for what this gives."""
        return next((term for noun, term in sorted(self._translated.items()) if noun in self._gives(name)), "")

    def _gives(self, name: str) -> set[str]:
        tools = self._tools.get(name, ())
        return {noun for each in tools for noun in things_given(each)}

    def _learn(self, code: str, things: set[str]) -> bool:
        self._kinds[code] = things
        # Only towards what the task names, or the model follows the ids on past its answer.
        takers = [name for name, taken in self._takes.items() if taken & things and self._gives(name) & self._wanted]
        takers = [name for name in takers if any(map(self._orders.may_suggest, self._tools[name]))]
        if useful := 0 < len(takers) <= _MOST_NAMED:
            self._takers[code] = takers
        return useful

    def _known_as(self, parameter: str) -> str:
        """The one id that is known of this kind."""
        codes = [code for code, things in self._kinds.items() if things & kind_of(parameter)]
        return codes[0] if len(codes) == 1 else ""

    def _calls(self, code: str) -> str:
        """Written out where that is possible, since a small model follows a call sooner than a name."""
        calls = []
        for name in self._takers[code]:
            params = self._question(name, code) if name in self._members else self._arguments_for(name, code)
            calls.append(format_action(AgentAct(name=name, params=params)) if params and all(params.values()) else name)
        return ", ".join(calls)

    def _arguments_for(self, name: str, code: str) -> dict[str, str]:
        tool = self._tools[name][0]
        parameters = signature_of(tool).parameters
        params = {each: code if len(parameters) == 1 else self._known_as(each) for each in parameters}
        is_unsure = names_a_change(name) and not self._orders.is_just(tool, [*params.values(), *self._arguments])
        return {} if is_unsure or len(set(params.values())) < len(params) else params

    def _question(self, member: str, code: str) -> dict[str, str]:
        if member in self._readers_of(self._kinds[code]):
            return {AGENT_CALL_ARG_KEY: question_about(min(self._kinds[code] & self._takes[member]), code, self._task)}
        takers = [each for each in self._tools[member] if things_taken([each]) & self._kinds[code]]
        useful = [each for each in takers if things_given(each) & self._wanted]
        if len(useful) != 1:
            return {}
        return {AGENT_CALL_ARG_KEY: question_for(useful[0], code, self._task, self._translated)}
