"""What zteam does for a small model, against a mock that presents itself as each kind of server."""

import json
import re

import pytest
from support import QUIET, add, agent, call, chat, completion, finish, manager, team

from zteam import LLM, BaseAgent, action, modes, until
from zteam.cli import main

LLAMA = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]

OLLAMA = [{"id": "m", "owned_by": "library"}]


def clerk(server, models=LLAMA, **options):
    server.models, asked = models, []

    @action
    def stock(code: str) -> str:
        asked.append(code)
        return "412 in store" if code == "K-77" else "not found"

    return BaseAgent("clerk", "Looks up.", LLM(base_url=server.url, **options), [stock, add], logger=QUIET), asked


@pytest.mark.parametrize("options", [{"models": [{"id": "m"}]}, {"guide": False}])
def test_an_unknown_server_or_guide_false_is_left_alone(server, options):
    server.replies = [call("stock", code="A123"), finish("999")]
    worker, asked = clerk(server, **options)
    assert (worker("go"), asked, "grammar" in server.requests[0]) == ("999", ["A123"], False)


def test_a_manager_is_not_shown_its_members_tools(server):
    boss = manager(finish("ok"), team=[clerk(server)[0], agent()])
    boss("go")
    assert "- clerk[" in boss.llm.prompts[0] and "stock(" not in boss.llm.prompts[0]


def test_a_server_that_was_still_loading_is_probed_again(server):
    server.replies = [(503, {}), finish("ok")]
    worker, _ = clerk(server, None, model_name="m")
    server.replies[0] = lambda _: setattr(server, "models", LLAMA) or (503, {})
    worker("one")
    assert ["grammar" in each for each in server.requests] == [False, True]


def test_ollama_gets_a_schema_and_may_ignore_it(server):
    written = {"thought": "Look [it] up.", "action": "stock", "arguments": {"code": "K-77"}}
    server.replies = [
        json.dumps(written),
        '<tool_call>{"name": "Finish", "arguments": {"response": "412"}}</tool_call>',
    ]
    worker, asked = clerk(server, OLLAMA)
    assert (worker("K-77?"), asked) == ("412", ["K-77"])
    calls = server.requests[0]["response_format"]["json_schema"]["schema"]["anyOf"]
    assert [each["properties"]["action"]["const"] for each in calls] == ["stock", "add", "Finish"]
    assert server.requests[1]["messages"][2]["content"].startswith("Thought: Look (it) up.\nAction: stock[")


def test_calls_that_the_server_lifts_out_of_the_text_are_understood(server):
    lifted = [{"function": {"name": "stock", "arguments": '{"code": "K-77"}'}}]
    server.replies = [completion(None, tool_calls=lifted), finish("412")]
    assert clerk(server)[0]("K-77?") == "412"


@pytest.mark.parametrize(
    ("models", "reply", "field"), [(LLAMA, "孔子", "grammar"), (OLLAMA, '{"choice": "孔子"}', "response_format")]
)
def test_a_selectors_choice_is_constrained(server, models, reply, field):
    server.models, server.replies = models, [reply]
    result = team([chat("a"), chat("孔子")], modes.selector(LLM(base_url=server.url)), until=until.max_messages(2)).run(
        "go"
    )
    assert (result.messages[1].source, "孔子" in str(server.requests[0][field])) == ("孔子", True)


def mock_model(enforces=True, window=8192, truncates=False, thinks=False):
    def reply(handler):
        text = handler.body["messages"][-1]["content"]
        size = len(text.split())
        if size > window and not truncates:
            return 400, {"error": {"type": "exceed_context_size_error", "n_ctx": window}}
        if "colour" in text:
            said = "marigold-7" if enforces else "Blue"
        elif seen := re.match(r"Observation: (\d+)", text):
            said = finish(seen[1])
        else:
            said = call("count_stock", item="kettles") if "kettles" in text else "hello"
        status, body = completion("<think>hm</think>" * thinks + said)
        return status, body | {"usage": {"prompt_tokens": min(size, window), "completion_tokens": 1}}

    return reply


@pytest.mark.parametrize(
    ("models", "model", "status", "told"),
    [
        (LLAMA, mock_model(), 0, "8,192 tokens; longer prompts are refused"),
        (LLAMA, mock_model(), 0, "Format: grammar, because llama.cpp can enforce it"),
        (LLAMA, mock_model(enforces=False), 1, "problem Constraints"),
        (LLAMA, mock_model(thinks=True), 0, "enable_thinking"),
        (OLLAMA, mock_model(window=2048, truncates=True), 1, "context_window=2048"),
        ([{"id": "other"}], mock_model(), 0, "one of: other"),
        (None, (401, {}), 1, "API key"),
        (None, "Nice weather.", 1, "chat template"),
    ],
)
def test_the_doctor_says_what_to_change(server, monkeypatch, capsys, models, model, status, told):
    server.models, server.replies = models, [model]
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_MODEL", "m")
    assert main(["doctor"]) == status
    assert told in capsys.readouterr().out


def test_an_answer_may_be_a_bare_number(server):
    server.replies = ['Action: Finish[{"response": 7}]']
    assert clerk(server)[0]("What is 3 + 4?") == "7"
    assert '": " (text | number)' in server.requests[0]["grammar"]
