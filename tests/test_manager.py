import threading
import time

import pytest
from support import add, agent, call, finish, last_observation, manager

from zteam import LLM, ABCAgent, BaseAgent, Budget, ConfigError, LLMError, action


def ask(name, task="a question"):
    return call(name, Task=task)


def test_members_answers_stay_in_the_result():
    members = [agent(finish("仁"), name="孔子"), agent(finish("Doubt"), name="Tech Specialist")]
    boss = manager(ask("孔子"), call("Call", agent="Tech Specialist", Task="q"), finish("done"), team=members)
    result = boss.run("go")
    said = [(each.source, each.content) for each in result.messages]
    assert said == [("task", "go"), ("孔子", "仁"), ("Tech Specialist", "Doubt"), ("boss", "done")]
    assert result.usage.model_calls == 5
    assert result.messages[1].usage.model_calls == 1


def test_a_manager_has_actions_of_its_own_and_survives_unknown_ones():
    boss = manager(ask("nobody"), call("add", a=1, b=2), finish("3"), team=[agent()], actions=[add])
    assert boss("go") == "3"
    assert "worker, add, Finish" in boss.llm.prompts[1]
    assert "Observation: 3" in last_observation(boss)


def test_member_calls_in_one_reply_run_in_parallel_and_siblings_keep_their_results():
    together = threading.Barrier(3, timeout=30)

    def member(name, reply):
        return agent(lambda _: (together.wait(), reply())[1], name=name)

    members = [member("a", lambda: finish("A")), member("b", lambda: 1 / 0), member("c", lambda: finish("C"))]
    boss = manager("\n".join(map(ask, "abc")), finish("done"), team=members)
    result = boss.run("go")
    assert [(each.source, each.completed) for each in result.messages[1:4]] == [("a", True), ("b", False), ("c", True)]
    assert boss.llm.prompts[-1].index("Observation: A") < boss.llm.prompts[-1].index("Observation: C")


def test_an_async_member_is_awaited():
    class Later(ABCAgent):
        async def __call__(self, task):
            return "awaited"

    assert Later("later", "Waits.").run("go").answer == "awaited"


def test_a_blank_task_is_not_delegated():
    boss = manager(ask("worker", " "), finish("ok"), team=[agent()])
    assert [each.source for each in boss.run("go").messages] == ["task", "boss"]


def test_the_manager_reads_descriptions():
    boss = manager(finish("ok"), team=[agent(role="long role", description="short pitch")])
    boss("go")
    assert "short pitch" in boss.llm.prompts[0]
    assert "long role" not in boss.llm.prompts[0]


@pytest.mark.parametrize(
    ("member", "told"),
    [
        (lambda: agent(LLMError("server down")), "failed with LLMError: server down"),
        (lambda: agent(call("add", a=1, b=1), actions=[add], max_exec_steps=1), "ran out of steps"),
    ],
)
def test_the_leader_is_told_when_a_member_fails(member, told):
    boss = manager(ask("worker"), finish("sorry"), team=[member()])
    result = boss.run("go")
    assert "worker did not finish" in last_observation(boss)
    assert told in last_observation(boss)
    assert not result.messages[1].completed
    assert result.metadata == {"failed": ["worker"]}


def test_a_manager_that_will_not_answer_has_not_completed_and_keeps_its_members_answers():
    result = manager(ask("worker"), "Finish[{}]", repeat=True, team=[agent(finish("42"))]).run("go")
    assert (result.answer, result.stop_reason, result.metadata) == (None, "empty_answer", {"summary": "worker: 42"})


def test_a_member_cannot_delegate_to_its_ancestor():
    second = manager(ask("first"), finish("alone"), team=[], name="second")
    first = manager(ask("second"), finish("done"), team=[second], name="first")
    second.add_member(first)
    assert first("go") == "done"
    assert "waiting for your own answer" in last_observation(second)


def test_delegation_has_a_greatest_depth():
    chain = [agent(name="m20")]
    for level in reversed(range(20)):
        chain.append(manager(ask(f"m{level + 1}"), finish("ok"), team=[chain[-1]], name=f"m{level}"))
    result = chain[-1].run("go")
    assert result.completed
    assert "more than 16 deep" in result.messages[1].content


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"team": [agent(), agent()]},
        lambda: {"team": [agent(name="add")], "actions": [add]},
        lambda: {"team": [agent(name="Finish")]},
        lambda: {"team": ["worker"]},
    ],
)
def test_shared_names_and_non_members_are_refused_at_construction(options):
    with pytest.raises(ConfigError):
        manager(**options())


def test_a_member_needs_only_a_name_a_role_and_a_call():
    class Echo:
        name, role = "echo", "Repeats."

        def __call__(self, question):
            return question.instruction

    assert manager(ask("echo", "hi"), finish("ok"), team=[Echo()]).run("go").messages[1].content == "hi"


def test_a_wrapper_that_passes_on_a_notice_has_not_answered():
    class Wrapper(ABCAgent):
        def __call__(self, task):
            return agent("hm", repeat=True)(task.instruction)

    assert Wrapper("wrapper", "Wraps.").run("go").stop_reason == "no_action"


def busy_worker():
    return agent(*[call("add", a=n, b=1) for n in range(20)], actions=[add])


@pytest.mark.parametrize("cap", ["steps", "model_calls"])
def test_one_budget_covers_the_whole_tree(cap):
    members = [agent(finish("early"), name="quick"), busy_worker()]
    result = manager(ask("quick"), ask("worker"), team=members).run("go", budget=Budget(**{cap: 5}))
    assert (result.answer, result.stop_reason, getattr(result.usage, cap)) == (None, f"budget_{cap}", 5)
    assert result.messages[1].content == "early"


def test_a_spent_budget_passes_through_a_tool_that_catches_everything(server):
    server.replies = [call("ponder"), "text"]
    llm = LLM(base_url=server.url, model_name="m")

    @action
    def ponder():
        for _ in range(9):
            try:
                llm.run("more")
            except Exception:
                continue

    result = BaseAgent("a", "b", llm, [ponder]).run("go", budget=Budget(tokens=40))
    assert (result.stop_reason, result.usage.tokens, len(server.requests)) == ("budget_tokens", 45, 3)


def test_a_budget_of_seconds_cuts_a_model_call_short(server):
    server.replies = [lambda _: time.sleep(30)]
    worker = BaseAgent("a", "b", LLM(base_url=server.url, model_name="m"))
    assert worker.run("go", budget=Budget(seconds=0.3)).stop_reason == "budget_seconds"


def test_a_negative_budget_is_refused():
    with pytest.raises(ConfigError, match="steps"):
        Budget(steps=-1)
