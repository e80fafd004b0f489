"""What a small model is told after each step, and what it may do next."""

from collections.abc import Sequence
from dataclasses import replace

from zteam.actions.base import BaseAction
from zteam.actions.call import call_shape
from zteam.actions.inner import INNER_NAMES, FinishAct, ThinkAct
from zteam.commons.briefing import Briefing
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.prompts.answer_rule import answer_rule
from zteam.prompts.chains import Example
from zteam.prompts.grounding import REPEAT_WARNING, has_quantity, is_dead_end, is_stuck, misspelt
from zteam.prompts.leads import Leads
from zteam.prompts.left_out import LeftOut
from zteam.prompts.lone_tool import LoneTool, is_specialised
from zteam.prompts.polls import Poll
from zteam.prompts.signatures import Equipped, calculator_among
from zteam.prompts.wording import is_chinese, wording_for
from zteam.protocol.shapes import ActionShape


class Coach:
    """Follows a chain from its start. What it says of a step depends on no later one, so prompts only grow."""

    def __init__(
        self,
        briefing: Briefing,
        restated: str,
        actions: Sequence[BaseAction],
        members: dict[str, str],
        examples: Sequence[Example],
        window: int,
        settings: str,
    ) -> None:
        self._briefing, self._actions, self._members = briefing, actions, members
        self._words = words = wording_for(briefing.task)
        # After a few observations a small model has lost the question, so each one repeats it.
        self._reminder = words.reminder.format(task=restated)
        if rule := answer_rule(settings):
            self._reminder += f"\n{words.in_finish.format(rule=rule)}"
        is_poll = bool(examples) and all(each.polls(members) for each in examples)
        self._poll = Poll(members, restated, words, window) if is_poll else None
        tools = {name: about.tools for name, about in members.items() if isinstance(about, Equipped)}
        self.leads = Leads(actions, tools, briefing.task, settings)
        self._left_out = LeftOut(briefing.task, words)
        own = [each for each in actions if each.action_name not in INNER_NAMES]
        only_tool = own[0].action_name if len(own) == 1 and not members and ThinkAct in actions else ""
        # With figures in the task and nothing to look up, it is a word problem.
        self.calculator = calculator_among(own) if only_tool and has_quantity([briefing.task]) else ""
        is_in_doubt = only_tool and not examples and is_specialised(own[0])
        self.doubted = LoneTool(own[0], briefing.task) if is_in_doubt else None
        self._steps: ActObsChainType = []
        self._stuck = False

    def opening(self) -> str:
        if self._poll:
            return f"\n\n{self._poll.lead()}"
        if self.calculator:
            return f"\n{self._words.work_it_out.format(name=self.calculator)}"
        doubt = f"\n{self._words.does_it_fit.format(name=self.doubted.name)}" if self.doubted else ""
        return self.leads.in_task() or doubt

    def after(self, act: AgentAct, seen: str) -> str:
        if self._poll:
            self._poll.hear(act.name, seen)
            return self._poll.lead()
        self._steps.append((act, seen))
        self._stuck = (seen.endswith(REPEAT_WARNING) or is_dead_end(seen)) and is_stuck(self._steps, self._briefing)
        word = is_dead_end(seen) and misspelt(act.params, self._briefing.task)
        spelling = f"{self._words.spelling.format(word=word)}\n" if word else ""
        left_out = self._left_out.after(act, seen)
        hint = self.leads.after(act, seen) or left_out
        if self.calculator and act.name == self.calculator and not is_dead_end(seen):
            hint = f"{self._words.checked}\n"  # or it writes its long thought again
        return spelling + hint + self._reminder + f"\n{self._words.stuck}" * self._stuck

    def shape(self) -> ActionShape:
        chinese = is_chinese(self._briefing.task)
        if self._stuck:
            allowed = [each for each in self._actions if each is ThinkAct or each.action_name == FinishAct.action_name]
        elif self._poll and self._poll.unasked:
            allowed = [call_shape(name, chinese) for name in self._poll.unasked]
            allowed += [each for each in self._actions if each is not FinishAct]
        else:
            allowed = [*map(call_shape, self._members), *self._actions]
        shape = ActionShape(allowed, chinese, long_thought=bool(self.calculator) and not self._steps)
        is_lost = self._steps and not self._stuck and is_dead_end(self._steps[-1][1])
        return (self.back_on_track(shape) or shape) if is_lost else shape

    def back_on_track(self, shape: ActionShape) -> ActionShape | None:
        """Only the look-ups that were suggested and not made, or Finish. Once astray, a small model ignores advice."""
        names = {*self.leads.unfollowed()}
        if not any(each.action_name in names for each in shape.actions):
            return None
        return replace(shape, actions=[each for each in shape.actions if each.action_name in names | INNER_NAMES])
