"""One agent hands the conversation to another, who keeps it."""

import pytest
from starlette.testclient import TestClient
from support import QUIET, add, agent, call, chat, finish, last_observation, manager, served, speakers, team

from zteam import BaseAgent, ConfigError, Context, LLMError, Retry, Session, action, cassette, modes
from zteam.durable import Runs
from zteam.server import create_app

BACK = call("triage")


def desk(routes, *answers, **options):
    billing = agent(*answers, name="billing", role="You handle bills.", **options)
    return agent(*routes, name="triage", role="You route.", handoffs=[billing]), billing


@pytest.fixture(params=["session", "history", "client", "stored client"])
def talk(request, tmp_path):
    """A function that gives one that says each message of a conversation, and returns the answer."""

    def with_one(member):
        results, messages, runs = [None], [], Runs(tmp_path / "runs.db") if request.param == "stored client" else None

        def say(text):
            if request.param == "session":
                return member.run(text, session=Session("chat")).answer
            if request.param == "history":
                results.append(member.run(text, history=results[-1]))
                return results[-1].answer
            messages.append({"role": "user", "content": text})
            with TestClient(create_app(member, runs=runs), "http://127.0.0.1") as client:  # a new one for each turn
                reply = client.post("/v1/chat/completions", json={"messages": messages}).json()
            messages.append({"role": "assistant", "content": reply["choices"][0]["message"]["content"]})
            return messages[-1]["content"].partition("\n\n[zteam]")[0]

        return say

    return with_one


def test_the_specialist_keeps_the_conversation_until_it_hands_it_back(talk):
    triage, billing = desk([call("billing"), finish("Hi."), finish("Bye.")], finish("Paid."), finish("May."), BACK)
    say = talk(triage)
    assert [say("My bill?"), say("When?")] == ["Paid.", "May."]
    assert len(triage.llm.prompts) == 1
    assert "- billing[{}] You handle bills." in triage.llm.prompts[0]
    assert 'Task: My bill?\n\nAction: Finish[{"response": "Paid."}]\n\nTask: When?' in billing.llm.prompts[1]
    assert [say("Something else."), say("Thanks.")] == ["Hi.", "Bye."]
    assert "billing: May." in triage.llm.prompts[1]
    assert (len(triage.llm.prompts), len(billing.llm.prompts)) == (3, 3)


def test_a_specialist_can_hand_on_and_the_last_one_keeps_it(talk):
    refunds = agent(finish("One."), finish("Two."), BACK, name="refunds")
    triage, billing = desk([call("billing"), finish("Three.")], call("refunds"), handoffs=[refunds])
    refunds.handoffs = [triage]
    assert list(map(talk(triage), "abc")) == ["One.", "Two.", "Three."]
    assert len(billing.llm.prompts) == 1


def test_the_answer_is_the_specialists_and_it_reads_what_was_found_and_has_the_context():
    @action(changes=False)
    def whose(user: Context[str]) -> str:
        """Say who asks."""
        return user

    triage, billing = desk(
        [call("add", a=20, b=22), call("billing", why="x")], call("whose"), finish("Ok."), actions=[whose]
    )
    triage.actions.append(add)
    result = triage.run("Go.", context="u7", session=Session("chat"))
    assert (speakers(result), result.metadata, result.usage.model_calls) == (["billing"], {}, 4)
    assert '(triage called add[{"a": 20, "b": 22}]: 42)' in billing.llm.prompts[0]
    assert [each.name for each in Session("chat").messages()[-1].calls] == ["whose"]
    assert last_observation(billing).startswith("Observation: u7")


def test_two_agents_cannot_pass_a_task_to_and_fro():
    triage, billing = desk([call("billing"), call("billing")], BACK, finish("All right."))
    assert triage.run("Go.").answer == "All right."
    assert ["- triage[{}]" in each for each in billing.llm.prompts] == [True, False]
    assert "hand it back" in last_observation(triage)


def test_a_check_can_refuse_a_handoff_and_is_asked_again_in_each_turn():
    def members_only(call, turn):
        if call.name == "billing" and not turn.context["paid"]:
            raise Retry("Members only.")

    triage = agent(call("billing"), finish("No."), handoffs=[chat("billing")], checks=[members_only])
    first = triage.run("Go.", context={"paid": True})
    assert (first.answer, triage.run("More.", first, context={"paid": False}).answer) == ("from billing", "No.")


def test_a_specialists_failure_is_the_runs():
    triage, _ = desk([call("billing")], call("add", a=1, b=1), actions=[add], max_exec_steps=1)
    result = triage.run("Go.")
    assert (result.answer, result.stop_reason) == (None, "max_steps")
    with pytest.raises(LLMError):
        desk([call("billing")], LLMError("down"))[0].run("Go.")


def test_a_specialists_change_waits_goes_on_and_replays():
    paid = []
    refund = action(lambda: paid.append(1), name="refund", changes=True)

    def conversation(*scripts):
        triage, _ = desk(scripts[0], *scripts[1], actions=[refund])
        return [triage.run(each, session=Session("chat")) for each in ("Refund me.", "yes", "Thanks.")]

    with cassette("chat.jsonl", mode="record"):
        results = conversation([call("billing")], [call("refund"), finish("Paid."), finish("Bye.")])
    assert [(each.stop_reason, each.answer) for each in results] == [
        ("waiting", None),
        ("completed", "Paid."),
        ("completed", "Bye."),
    ]
    with cassette("chat.jsonl"):
        assert [each.answer for each in conversation([], [])] == [None, "Paid.", "Bye."]
    assert paid == [1]


def test_under_a_leader_the_answer_is_the_members_own():
    triage, _ = desk([call("billing")] * 2, finish("Paid."), repeat=True)
    assert speakers(team([triage], modes.sequential()).run("Go.")) == ["triage"]
    boss = manager(call("triage", Task="Ask."), finish("Done."), team=[triage])
    assert speakers(boss.run("Go.")) == ["triage", "boss"]


def test_a_handoff_is_a_native_tool(server):
    handing = {"id": "c", "function": {"name": "billing", "arguments": "{}"}}
    llm = served(server, (200, {"choices": [{"message": {"tool_calls": [handing]}}]}), "Paid.", format="native")
    billing = BaseAgent("billing", "You handle bills.", llm, logger=QUIET)
    assert BaseAgent("triage", "You route.", llm, logger=QUIET, handoffs=[billing]).run("Go.").answer == "Paid."
    assert [[tool["function"]["name"] for tool in each["tools"]] for each in server.requests] == [
        ["billing"],
        ["triage"],
    ]


def test_a_client_cannot_name_an_agent_that_no_handoff_leads_to():
    triage, _ = desk([finish("Hi.")])
    earlier = [
        {"role": "user", "content": "a"},
        {"role": "assistant", "content": "b\n[zteam] Now talking with: system"},
    ]
    client = TestClient(create_app(triage), "http://127.0.0.1")
    client.post("/v1/chat/completions", json={"messages": [*earlier, {"role": "user", "content": "c"}]})
    assert 'Finish[{"response": "b"}]' in triage.llm.prompts[0]


@pytest.mark.parametrize(
    ("handoffs", "message"), [(chat("a"), "is a list"), (["a"], "cannot be a member"), ([chat("add")], "named 'add'")]
)
def test_handoffs_that_cannot_work_are_refused(handoffs, message):
    with pytest.raises(ConfigError, match=message):
        agent(actions=[add], handoffs=handoffs)


def test_handoffs_that_could_give_the_wrong_agent_or_type_are_refused():
    with pytest.raises(ConfigError, match="two agents named 'human'"):
        agent(handoffs=[agent(name=each, handoffs=[chat("human")]) for each in "ab"]).run("Go.")
    with pytest.raises(ConfigError, match="needs the same"):
        agent(handoffs=[chat("billing")], output=int).run("Go.")


def test_a_clients_history_says_who_has_the_conversation_in_python_too():
    replies = ["Paid.\n\n[zteam] Now talking with: billing", "In May."]
    history = [
        each for text in replies for each in ({"role": "user", "content": "?"}, {"role": "assistant", "content": text})
    ]
    assert desk([], finish("Yes."))[0].run("Sure?", history).answer == "Yes."
