"""The ways in which real Zigent and AgentLite programs use the library."""

import importlib
import warnings

import pytest
from support import QUIET, ScriptedModel, add, agent, call, finish, last_observation, manager
from zteam.llm.agent_llms import LLM, LLMConfig, get_llm_backend

import zteam
from zteam import ABCAgent, BaseAction, BaseAgent, ManagerAgent, TaskPackage, cassette

IMPORTS = {
    "agents": "ABCAgent BaseAgent ManagerAgent",
    "agents.agent_utils": "AGENT_CALL_ARG_KEY",
    "actions": "BaseAction ThinkAct FinishAct PlanAct",
    "actions.BaseAction": "BaseAction",
    "actions.InnerActions": "INNER_ACT_KEY",
    "agent_prompts": "BasePromptGen ManagerPromptGen",
    "commons": "TaskPackage AgentAct ActObsChainType",
    "commons.AgentAct": "ActObsChainType",
    "llm.agent_llms": "LLM BaseLLM get_llm_backend LLMConfig",
    "llm.LLMConfig": "LLMConfig",
    "logging.multi_agent_log": "AgentLogger",
    "logging.terminal_logger": "AgentLogger",
    "logging.base": "BaseAgentLogger",
}


@pytest.mark.parametrize("path", IMPORTS)
def test_import_paths(path):
    module = importlib.import_module(f"zteam.{path}")
    assert all(hasattr(module, name) for name in IMPORTS[path].split())
    assert zteam.actions.BaseAction is BaseAction


def test_defaults_are_not_shared_and_lists_are_not_changed():
    mine = [add]
    agent(actions=mine)
    ManagerAgent(ScriptedModel()).add_member(agent())
    assert (mine, ManagerAgent(ScriptedModel()).team) == ([add], [])
    assert TaskPackage(instruction="a").task_id != TaskPackage(instruction="a").task_id


def test_stray_keywords():
    with warnings.catch_warnings(action="error"):
        agent(manager=None)
    with pytest.warns(UserWarning, match="constraints"):
        agent(constraints="x")
    assert TaskPackage(instruction="a", task_creator="me").creator == "me"


def test_an_agent_with_no_loop_whose_action_calls_the_model(server):
    class Outline(BaseAction):
        def __init__(self, llm):
            self.llm, self.stop, self.client = llm, None, None
            super().__init__(action_name="Outline", action_desc="Outline it.", params_doc={"topic": "the topic"})

        def run(self):
            raise AssertionError("only __call__ is dispatched")

        def __call__(self, **kwargs):
            return {"title": self.llm.run(kwargs["topic"])}

    class Tutor(BaseAgent):
        def __init__(self, llm):
            super().__init__(name="Tutor", role="Teaches.", llm=llm, actions=[Outline(llm)])

        def __call__(self, task):
            task.answer, task.completion = self.actions[0](topic=task.instruction), "completed"
            return task

    server.replies = ["标题"]
    with cassette("run.jsonl", "record"):
        Tutor(LLM(base_url=server.url, model_name="m"))(TaskPackage(instruction="Git"))
    with cassette("run.jsonl"):
        assert Tutor(LLM())(TaskPackage(instruction="Git")).answer == {"title": "标题"}
    assert Tutor(LLM(base_url=server.url, model_name="m")).run("Git").answer == '{"title": "标题"}'


def test_a_bare_member_gets_the_task_by_position():
    class Person(ABCAgent):
        def __call__(self, question):
            return f"to {question.instruction}"

    boss = manager(call("person", Task="why"), finish("ok"), team=[Person("person", "Knows.")])
    boss("go")
    assert "to why" in last_observation(boss)


def test_actions_assigned_later_and_a_finish_of_ones_own():
    class Finish(BaseAction):
        def __call__(self, answer):
            return f"checked {answer}"

    worker = agent(call("add", a=1, b=1), call("Finish", answer=2))
    worker.actions = [add, Finish("Finish", "End.", {"answer": "the answer"})]
    assert worker("go") == "checked 2"


def test_every_hook_is_called_through_self_and_works_through_super():
    hooks = "__call__ assign execute __next_act__ llm_layer __action_parser__ forward agent_match create_TP"
    hooks = [*hooks.split(), "__st_memorize__", "respond"]
    called = []

    def spy(name):
        def hook(self, *args):
            called.append(name)
            return getattr(ManagerAgent, name)(self, *args)

        return hook

    spied = type("Spied", (ManagerAgent,), {name: spy(name) for name in hooks})
    boss = spied(ScriptedModel(call("worker", Task="q"), finish("ok")), TeamAgents=[agent(finish("a"))], logger=QUIET)
    result = boss.run("go")
    assert (result.answer, result.usage.model_calls, set(called)) == ("ok", 3, set(hooks))


def test_a_decorated_notice_is_still_no_answer():
    class Polite(BaseAgent):
        def respond(self, task):
            return f"Dear user: {super().respond(task)}"

    assert not Polite("a", "b", ScriptedModel("hm", repeat=True), logger=QUIET).run("go").completed


def test_agent_match_can_accept_other_names():
    boss = manager(call("WORKER_BOT", Task="q"), finish("ok"), team=[agent(finish("here"))])
    boss.agent_match = lambda name, member: name.lower().startswith(member.name)
    assert boss.run("go").messages[1].content == "here"


def test_llm_config_sends_only_what_it_names(server):
    server.replies = ["hi"]
    get_llm_backend(LLMConfig({"llm_name": "m", "base_url": server.url, "temperature": 0.1})).run("x")
    assert server.requests[0].keys() == {"model", "messages", "temperature"}
