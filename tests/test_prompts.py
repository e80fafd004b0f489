import itertools

import pytest
from support import LLAMA, ScriptedModel, add, agent, call, finish, served

from zteam import AgentAct, BaseAgent


def test_prompts_only_grow_at_the_end_with_alternating_roles(server):
    replies = [call("Think", response="想一想"), "Thought: 相加\nAction: " + call("add", a=1, b=2), "?", finish("三")]
    BaseAgent("a", "r", served(server, *replies), [add])("一加二等于几？")
    conversations = [each["messages"] for each in server.requests]
    assert all(after[: len(before)] == before for before, after in itertools.pairwise(conversations))
    assert [each["role"] for each in conversations[-1]] == ["system", "user", *["assistant", "user"] * 3]
    assert all(each["content"].strip() for each in conversations[-1])
    assert conversations[-1][4]["content"] == 'Thought: 相加\nAction: add[{"a": 1, "b": 2}]'
    assert "想一想" in conversations[-1][2]["content"]


def test_examples_are_quoted_in_the_system_message_with_thoughts_beside_their_actions(server):
    worker = BaseAgent("a", "r", served(server, finish("ok")))
    steps = [AgentAct(name="Think", params={"response": "Look."}), AgentAct(name="unregistered", params={"q": "北京"})]
    worker.prompt_gen.add_example(task="Old task", action_chain=zip(steps, ["OK", {"城市": 1}], strict=True))
    worker("go")
    system, _ = server.requests[0]["messages"]
    quoted = 'Task: Old task\nThought: Look.\nAction: unregistered[{"q": "北京"}]\nObservation: {"城市": 1}'
    assert quoted in system["content"]
    assert "another task" in system["content"]


@pytest.mark.parametrize(
    ("reasoning_type", "thinks", "plans"),
    [("react", True, False), ("act", False, False), ("planact", False, True), ("planreact", True, True)],
)
def test_reasoning_types(server, reasoning_type, thinks, plans):
    BaseAgent("a", "r", served(server, finish("ok"), models=LLAMA), reasoning_type=reasoning_type)("go")
    for text in (str(server.requests[0]["messages"]), server.requests[0]["grammar"]):
        assert ("Thought:" in text, "Plan[" in text) == (thinks, plans)


def test_only_an_agent_with_tools_is_told_to_look_things_up():
    thinker, worker = agent(finish("a")), agent(finish("b"), actions=[add])
    thinker("go"), worker("go")
    assert ("look up" in thinker.llm.prompts[0], "look up" in worker.llm.prompts[0]) == (False, True)


@pytest.mark.parametrize(
    ("task", "chinese"), [("先有鸡吗？", True), ("What does 鸡 mean here?", False), ("鶏が先か", False)]
)
def test_the_prompt_follows_the_language_of_the_task(task, chinese):
    worker = agent(finish("ok"))
    worker(task)
    assert ("请用中文" in worker.llm.prompts[0]) == chinese


def test_a_role_assigned_later_reaches_the_prompt():
    worker = agent(finish("ok"))
    worker.role = "You sing."
    worker("go")
    assert worker.llm.prompts[0].startswith("You sing.")


def test_a_prompt_follows_a_memory_that_the_program_rewrites():
    class Forgetful(BaseAgent):
        def __st_memorize__(self, task, action, observation=""):
            self.short_term_memory.get_action_chain(task)[:] = [(action, observation)]

    model = ScriptedModel(call("add", a=100, b=1), call("add", a=200, b=2), finish("done"))
    Forgetful("a", "r", model, [add])("go")
    assert "101" in model.prompts[1] and "202" in model.prompts[2] and "101" not in model.prompts[2]
