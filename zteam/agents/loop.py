"""The agent loop: ask the model for an action, run it, show the result, and repeat until Finish.

Whatever helps a model, or stands in its way, is an aid. The loop only walks their list.
"""

from dataclasses import replace
from functools import partial

from zteam.actions.ask_user import AskUser
from zteam.actions.call import Delegation, Handoff
from zteam.actions.find_tools import FindTools
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, TASK_COMPLETED, FinishAct, PlanAct, ThinkAct
from zteam.actions.parameters import BadArguments
from zteam.actions.python import Python, found_by_code
from zteam.actions.typed_finish import TypedFinish
from zteam.agents import feedback, handoffs
from zteam.agents.aids import Aid, SentBack, choose_aids
from zteam.agents.calls import Proposal, line_for, propose, use_tool
from zteam.agents.confirming import Stopped, seek_permission, stopped_with_its_request
from zteam.agents.reading import read_steps
from zteam.agents.roster import changers_in
from zteam.agents.turn import AgentTurn
from zteam.commons.chat import Prompt, Reply
from zteam.commons.errors import Retry
from zteam.commons.events import ActionTaken, Observed
from zteam.commons.replay_keys import PromptText
from zteam.commons.requests import WAITING
from zteam.commons.results import COMPLETED
from zteam.commons.steps import Outcome, Step
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text
from zteam.llm.fallback import Fallback
from zteam.llm.model import learn_window
from zteam.llm.window import size_of
from zteam.prompts.chains import thought_in
from zteam.prompts.generator import with_room
from zteam.prompts.tool_choice import search_for
from zteam.prompts.wording import wording_for
from zteam.runtime.branches import in_parallel
from zteam.runtime.ledger import settle
from zteam.runtime.members import end_with
from zteam.runtime.notices import StopNotice
from zteam.runtime.signals import BudgetSpent, Halted, Parked, Waiting
from zteam.runtime.voice import draft_for

_FITS_ANY_WINDOW = 1500  # tokens


class Loop(AgentTurn):
    @property
    def aids(self) -> list[Aid]:
        if self.attempt.aids is None:
            self.attempt.aids = choose_aids(self)
        return self.attempt.aids

    def run(self) -> None:
        """Take steps until the task is completed or a limit is reached."""
        agent, task, attempt = self.agent, self.task, self.attempt
        attempt.tiers = len(agent.llm.models) if isinstance(agent.llm, Fallback) else 1
        attempt.scope = self.scope
        end_with(COMPLETED)
        agent.logger.execute_task(task=task, agent_name=agent.name)
        try:
            if agent.handoffs and not attempt.taken:
                attempt.queued += handoffs.step_to_the_holder(self)
            while task.completion == "active" and not attempt.stop:
                if self.steps_left > 0:
                    self.step()
                else:
                    attempt.give_up("max_steps", f"it ran out of steps after {attempt.taken}")
            for aid in self.aids if task.completion != COMPLETED and not attempt.has_left else ():
                attempt.summary = aid.when_stuck(self) or attempt.summary
        except (BudgetSpent, Halted) as signal:
            attempt.stop = attempt.stop or (signal.stop_reason, signal.why)
            raise
        except (Waiting, Parked):
            attempt.stop = WAITING, "it waits for a person's answer"
            raise
        finally:
            attempt.scope = attempt.draft = None  # they hold the task
            attempt.foresights.clear()
            if task.completion != COMPLETED:
                notice = attempt.notice(agent.name)
                end_with(notice.stop_reason, notice)
            agent.logger.end_execute(task=task, agent_name=agent.name)

    def step(self) -> None:
        """Carry out the next call. Calls of members that follow one another in a reply run at the same time."""
        scope, queued = self.scope, self.attempt.queued
        scope.take_step()
        batch = [self.next_call()]
        while queued and len(batch) < self.steps_left and all(map(self._is_for_a_member, (batch[0], queued[0]))):
            scope.take_step()
            batch.append(queued.popleft())
        for each in batch:
            self.announce(each)
            self.attempt.taken += 1
        for each in in_parallel([partial(self.carry_out, each) for each in batch]):
            step = self.attempt.review(each)
            if notes := [note for aid in self.aids if (note := aid.after_call(step, self))]:
                step = replace(step, note="\n".join(notes))
            self._tell_of(step.call.name, step.observation)
            scope.steps.append(step)
            self.remember(step)

    def next_call(self) -> Step:
        """The next call of the last reply, or else the first of a new one."""
        attempt, logger = self.attempt, self.agent.logger
        if not attempt.queued:
            aids, prompt, attempt.confirmed, attempt.stopped = self.aids, self.prompt(), [], []
            if not attempt.taken and size_of(prompt.messages) > _FITS_ANY_WINDOW and learn_window(self.agent.llm):
                prompt = self.prompt()
            self.scope.run.longest_setup = max(self.scope.run.longest_setup, attempt.writer.setup_size)
            for aid in aids:
                prompt = aid.before_model(prompt, self)
            logger.get_prompt(prompt.text)
            reply = self.ask(self._with_a_draft(prompt))
            logger.get_llm_output(reply.text)
            attempt.tier, attempt.format = max(attempt.tier, reply.tier), reply.format
            attempt.queued += self.read(reply)
            first = attempt.queued[0]
            attempt.said = (first.thought if first.call.name else first.unread) or attempt.said
        return attempt.queued.popleft()

    def prompt(self, steps: list[Step] | None = None) -> Prompt:
        generator, actions, members = self.agent.prompt_gen, self.actions, self.members()
        generator.context_window = self.window
        return self.attempt.writer.write(generator, self.task, actions, self.steps if steps is None else steps, members)

    def read(self, reply: Reply) -> list[Step]:
        return read_steps(reply, [FindTools, *self.callable_actions], self.attempt.mends_json)

    def carry_out(self, step: Step) -> Step:
        """The step, with its result. The model's mistakes are results too."""
        action = self.action_for(step.call.name)
        if action is None:
            return replace(step, result=feedback.no_such_action(step, self.offered), outcome="invalid")
        try:
            proposal = propose(action, step.call.arguments)
        except BadArguments as problem:
            if isinstance(action, TypedFinish):
                self._refuse_typed_answer(step, problem)
            return replace(step, result=feedback.bad_arguments(action, problem), outcome="invalid")
        except Retry as retry:  # from a user's validator
            return replace(step, result=feedback.refused(action.action_name, retry), outcome="refused")
        if stopped := self.stop_for(step, proposal):
            return stopped
        if proposal.answer is not None:
            self.task.completion, self.task.answer = COMPLETED, proposal.answer
            return replace(step, result=TASK_COMPLETED, outcome="done")
        outcome: Outcome
        if action in INNER_ACTIONS or isinstance(action, Delegation):
            result, outcome = action(**proposal.arguments), "done"
        elif isinstance(action, Handoff):
            result, outcome = handoffs.carry_out(action, self)
        elif action is FindTools:
            result = search_for(proposal.arguments["query"], self.tools, wording_for(self.briefing.task))
            outcome = "done"
        elif isinstance(action, AskUser):
            result, outcome = self._ask_user(proposal)
        else:
            result, outcome = use_tool(proposal, self.scope)
            if outcome == "done":
                code = proposal.arguments.get("code") if isinstance(action, Python) else None
                self.scope.findings.append(found_by_code(as_text(result), code) if code else result)
                self.scope.lookups.append(replace(step, result=result))
                if action.action_name == FinishAct.action_name:  # the user's own
                    self.task.completion, self.task.answer = COMPLETED, result
        return replace(step, result=result, outcome="failed" if isinstance(result, StopNotice) else outcome)

    def stop_for(self, step: Step, proposal: Proposal) -> Step | None:
        """The step as it ends if an aid or a person stops the call, or else `None`."""
        try:
            stopped = (
                stopped_with_its_request(step.call, self) or self._vet(proposal) or seek_permission(proposal, self)
            )
        except SentBack as why:
            stopped = Stopped(PromptText(self.in_its_language(*why.wordings)), "sent_back")
        except Retry as retry:
            stopped = Stopped(feedback.refused(proposal.name, retry))
        if stopped and stopped.outcome == "refused" and proposal.changes:
            settle(self.scope, line_for(proposal, self.scope, stopped.told, "refused"))
        return replace(step, result=stopped.told, outcome=stopped.outcome) if stopped else None

    def announce(self, step: Step) -> None:
        for thought, seen in thought_in(step):
            self._tell_about(thought)
            self._tell_of(thought.name, seen)
        self._tell_about(step.act)

    def remember(self, step: Step) -> None:
        self.attempt.steps.append(step)

    def _with_a_draft(self, prompt: Prompt) -> Prompt:
        """The prompt, with a way to stream its answer if someone is waiting for that."""
        passed = ""

        def admit(start: str) -> str:
            nonlocal passed
            if (passed and start.startswith(passed)) or not any(aid.may_refuse(start, self) for aid in self.aids):
                passed = start
            return passed

        scope = self.scope
        is_awaited = scope.voice and scope.run.streaming and scope.member is self.agent and FinishAct in self.actions
        self.attempt.draft = draft = draft_for(scope, admit, any(changers_in(self.agent))) if is_awaited else None
        # An answer that is cut off is written again, and its reader would see both.
        return replace(prompt, draft=draft, settings=with_room(prompt.settings)) if draft else prompt

    def _vet(self, proposal: Proposal) -> Stopped | None:
        for aid in () if proposal.action in (ThinkAct, PlanAct) else self.aids:
            if aid.is_declared or not proposal.is_early:
                aid.before_call(proposal, self)
        return None

    def _ask_user(self, proposal: Proposal) -> tuple[str, Outcome]:
        try:
            self.scope.findings.append(answer := proposal.action(**proposal.arguments))
        except Retry as retry:
            return feedback.refused(proposal.name, retry), "failed"
        self.attempt.queued.clear()  # the model wrote the rest of its reply without knowing the answer
        return answer, "done"

    def _refuse_typed_answer(self, step: Step, problem: BadArguments) -> None:
        written, attempt = step.call.arguments, self.attempt
        attempt.said = as_text(written[INNER_ACT_KEY] if written.keys() == {INNER_ACT_KEY} else written)
        attempt.refuse_answer("invalid_output", f"its answer was not valid ({problem})")
        if attempt.stop:
            self.scope.metadata |= {"last_answer": attempt.said, "error": str(problem)}

    def _tell_about(self, act: AgentAct) -> None:
        self.agent.logger.take_action(act, agent_name=self.agent.name, step_idx=self.attempt.taken)
        self.scope.emit(ActionTaken, act.name, act.params)

    def _tell_of(self, name: str, observation: object) -> None:
        self.agent.logger.get_obs(obs=observation)
        self.scope.emit(Observed, name, as_text(observation))

    def _is_for_a_member(self, step: Step) -> bool:
        return isinstance(self.action_for(step.call.name), Delegation)
