"""Using a tuned model, whose replies a mock server gives."""

import math
import shutil
from pathlib import Path

import pytest
from shop import ANSWER, LOOK, clerk
from support import LLAMA, ROOT, add, call, completion, finish, served

from zteam import LLM, ConfigError, Fallback, action, cassette
from zteam.testing import ScriptedModel

FOLDER = ROOT / "tests/samples/tuned-v1"  # its threshold is 0.5


def sure(text, probability=0.9):
    status, body = completion(text)
    body["choices"][0]["logprobs"] = {"content": [{"logprob": 0}, {"logprob": math.log(probability)}]}
    return status, body


def test_the_prompts_of_version_1_never_change(server):
    llm = served(server, sure(LOOK), sure(ANSWER), "question", models=LLAMA, tuned=FOLDER)
    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]
    result = clerk(llm, instruction="Be brief.").run("How many kettles?", history)
    assert (result.answer, result.account) == ("12", "")
    assert [[each["content"] for each in request["messages"]] for request in server.requests[1:]] == [
        [
            "clerk: You keep a shop.\nBe brief.",
            "Task: Hello.",
            'Action: Finish[{"response": "Hi."}]',
            "Task: How many kettles?",
            LOOK,
            "Observation: 12",
        ],
        ["question or request?", "Earlier, task: Hello.\nEarlier, clerk: Hi.\nMessage: How many kettles?"],
    ]
    assert "stock[" in server.requests[0]["grammar"]


def test_its_changes_still_wait_for_a_yes(server):
    sold = []
    result = clerk(served(server, sure(call("sell", item="kettle")), tuned=FOLDER), sold).run("Sell a kettle.")
    assert result.request.kind == "confirmation" and sold == []


def test_a_change_that_it_only_claims_is_told_of(server):
    result = clerk(served(server, sure(finish("Sold.")), "request", tuned=FOLDER)).run("Sell a kettle.")
    assert "Nothing was changed" in result.account and len(server.requests) == 2


def test_an_unsure_step_goes_to_the_large_model_before_it_runs_and_that_replays(server):
    sold, large = [], ScriptedModel(call("sell", item="茶壶"), finish("Sold."))
    small = served(server, sure(LOOK), sure(call("sell", item="kettle"), 0.4), tuned=FOLDER)
    with cassette("run.jsonl", "record"):
        result = clerk(Fallback(small, large), sold).run("Sell the other one.", confirm=False)
    assert sold == ["茶壶"] and "Sell one." in large.prompts[0] and "Observation: 12" in large.prompts[0]
    with cassette("run.jsonl"):
        assert clerk([]).run("Sell the other one.", confirm=False) == result


def test_a_server_that_gives_no_probabilities_is_never_trusted(server):
    both = Fallback(served(server, finish("Small."), tuned=FOLDER), ScriptedModel(finish("Large.")))
    assert clerk(both).run("Hello.").answer == "Large."


def stock(name: str, shop: int) -> int:
    """How many there are."""


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (lambda tools: tools.append(add), "add is new"),
        (lambda tools: tools.pop(1), "sell is gone"),
        (lambda tools: tools.__setitem__(0, action(stock)), "stock has other parameters"),
    ],
)
def test_a_tool_that_has_changed_is_named(server, edit, told):
    agent = clerk(served(server, ANSWER, tuned=FOLDER))
    edit(agent.actions)
    with pytest.raises(ConfigError, match=told):
        agent.run("Go.")
    agent.llm = Fallback(agent.llm, ScriptedModel(finish("Large.")))
    assert agent.run("Go.").answer == "Large."
    assert not any("Task:" in str(each["messages"]) for each in server.requests)


def test_a_reworded_tool_and_an_unknown_agent_are_warned_of(server):
    agent = clerk(served(server, ANSWER, tuned=FOLDER))
    agent.actions[0].action_desc = "How many were sold."
    with pytest.warns(UserWarning, match="description of stock has changed"):
        agent.run("Go.")
    agent.name = "cook"
    with pytest.warns(UserWarning, match="not tuned for what cook asks"):
        agent.run("Go.")


@pytest.mark.parametrize(
    ("old", "new", "told"), [('"version": 1', '"version": 2', "not version 1"), ("{", "", "damaged")]
)
def test_a_folder_that_cannot_be_read_is_refused(old, new, told):
    file = Path(shutil.copytree(FOLDER, "model"), "zteam.json")
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(ConfigError, match=told):
        LLM.local("model")
