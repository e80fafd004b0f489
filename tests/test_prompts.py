import itertools

import pytest
from support import ScriptedModel, add, agent, call, finish, manager

from zteam import AgentAct, BaseAgent


def test_prompts_only_grow_at_the_end_with_alternating_roles():
    replies = [call("Think", response="想一想"), "Thought: 相加\nAction: " + call("add", a=1, b=2), "", finish("三")]
    worker = agent(*replies, actions=[add])
    worker("一加二等于几？")
    conversations = [prompt.messages for prompt in worker.llm.prompts]
    assert all(after[: len(before)] == before for before, after in itertools.pairwise(conversations))
    assert [each["role"] for each in conversations[-1]] == ["system", "user", *["assistant", "user"] * 3]
    assert all(each["content"].strip() for each in conversations[-1])
    assert 'Thought: 相加\nAction: add[{"a": 1, "b": 2}]' in worker.llm.prompts[-1]
    assert "想一想" in worker.llm.prompts[-1]


def test_examples_are_quoted_in_the_system_message_with_thoughts_beside_their_actions():
    worker = agent(finish("ok"))
    steps = [AgentAct(name="Think", params={"response": "Look."}), AgentAct(name="unregistered", params={"q": "北京"})]
    worker.prompt_gen.add_example(task="Old task", action_chain=zip(steps, ["OK", {"城市": 1}], strict=True))
    worker("go")
    system, _ = worker.llm.prompts[0].messages
    quoted = 'Task: Old task\nThought: Look.\nAction: unregistered[{"q": "北京"}]\nObservation: {"城市": 1}'
    assert quoted in system["content"]
    assert "another task" in system["content"]


@pytest.mark.parametrize(
    ("reasoning_type", "thinks", "plans"),
    [("react", True, False), ("act", False, False), ("planact", False, True), ("planreact", True, True)],
)
def test_reasoning_types(reasoning_type, thinks, plans):
    worker = agent(finish("ok"), reasoning_type=reasoning_type)
    worker("go")
    prompt = worker.llm.prompts[0]
    assert ("Thought:" in prompt, "Plan[" in prompt) == (thinks, plans)
    assert ("Thought:" in prompt.shape.grammar(), "Plan[" in prompt.shape.grammar()) == (thinks, plans)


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


@pytest.mark.parametrize(("second_question", "is_poll"), [("Why?", True), ("When?", False)])
def test_a_manager_that_is_shown_a_poll_cannot_finish_before_everyone_is_asked(second_question, is_poll):
    team = [agent(finish("yes"), name="north"), agent(finish("no"), name="south")]
    boss = manager(call("north", Task="q"), call("south", Task="q"), finish("split"), team=team)
    calls = [AgentAct(name="north", params={"Task": "Why?"}), AgentAct(name="south", params={"Task": second_question})]
    boss.add_example("Why?", [(act, "Because.") for act in calls])
    boss("go")
    assert ["Finish[" in prompt.shape.grammar() for prompt in boss.llm.prompts] == [not is_poll, not is_poll, True]
    assert boss.llm.prompts[1].endswith("to: south") == is_poll


def test_a_prompt_follows_a_memory_that_the_program_rewrites():
    class Forgetful(BaseAgent):
        def __st_memorize__(self, task, action, observation=""):
            self.short_term_memory.get_action_chain(task)[:] = [(action, observation)]

    model = ScriptedModel(call("add", a=100, b=1), call("add", a=200, b=2), finish("done"))
    Forgetful("a", "r", model, [add])("go")
    assert "101" in model.prompts[1] and "202" in model.prompts[2] and "101" not in model.prompts[2]
