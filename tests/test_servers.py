"""Today's models and hosted servers, as mocks of their documented replies."""

import pytest
from support import LLAMA, QUIET, add, call, completion, finish, served

from zteam import BaseAgent, LLMError, action, cassette

LOOK, DONE = call("add", a=1, b=2), finish("done")


def refusal(status, message, **more):
    return status, {"error": {"message": message, "type": "invalid_request_error", **more}}


def run(server, *replies, actions=(add,), **options):
    return BaseAgent("a", "r", served(server, *replies, **options), actions, logger=QUIET).run("go")


@pytest.mark.parametrize(
    ("refused", "status", "said"),
    [
        (lambda body: "grammar" in body, 500, "output that does not match the expected peg-native format"),
        (lambda body: "temperature" in body, 400, "invalid temperature: only 1 is allowed for this model"),
        (lambda body: "temperature" in body, 400, "`temperature` is deprecated for this model."),
        (lambda body: body["max_tokens"] < 5000, 400, "max_tokens or model output limit was reached"),
        (lambda body: "max_tokens" in body, 400, "max_tokens or model output limit was reached"),
        (lambda body: "stream" not in body, 400, "enable_thinking must be set to false for non-streaming calls"),
        (lambda body: "stream" not in body, 400, "This model only support stream mode"),
    ],
)
def test_a_refusal_is_learnt_from_at_no_cost_in_retries(server, refused, status, said):
    def reply(handler):
        return refusal(status, said) if refused(handler.body) else DONE

    assert run(server, reply, models=LLAMA, max_retries=0).answer == "done"


def test_dropping_the_users_own_temperature_is_not_silent(server):
    with pytest.warns(UserWarning, match="temperature"):
        run(server, refusal(400, "invalid temperature: only 1 is allowed"), DONE, temperature=0.3)


@pytest.mark.parametrize(
    ("owner", "field"), [("llamacpp", "grammar"), ("vllm", "structured_outputs"), ("library", "response_format")]
)
def test_a_thinker_keeps_its_constraint_is_sampled_and_has_a_cap(server, owner, field):
    run(server, completion(LOOK, reasoning="Hm."), DONE, models=[{"id": "m", "owned_by": owner}])
    last = server.requests[-1]
    assert (field in last, last["temperature"], last["max_tokens"] > 4096, "stop" in last) == (True, 0.6, True, False)


def test_what_a_grammar_wrote_into_the_reasoning_is_the_reply(server):
    assert run(server, completion("", reasoning_content=DONE), models=LLAMA).answer == "done"
    with pytest.raises(LLMError, match="empty"):
        run(server, completion("", reasoning_content=DONE))


def test_hidden_reasoning_is_counted_and_given_room(server):
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 530}
    usage["completion_tokens_details"] = {"reasoning_tokens": 500}
    assert run(server, (200, completion(LOOK)[1] | {"usage": usage}), DONE).usage.output_tokens == 525
    assert server.requests[-1]["max_tokens"] > 4096


def test_throttles_are_waited_out(server, monkeypatch):
    waits = []
    monkeypatch.setattr("zteam.runtime.run.Run.sleep", lambda _, seconds: waits.append(seconds))
    dashscope = refusal(429, "See /error-code#token-limit", code="insufficient_quota")
    gemini = 429, [{"error": {"details": [{"retryDelay": "45.8s"}]}}]
    assert (run(server, dashscope, gemini, DONE).answer, waits[1]) == ("done", 45.8)


def test_a_loading_model_is_waited_for_up_to_the_timeout(server):
    loading = refusal(503, "Loading model")
    assert run(server, *[loading] * 6, DONE, max_retries=0).answer == "done"
    with pytest.raises(LLMError, match="still loading"):
        run(server, loading, timeout=0.5)


@pytest.mark.parametrize(
    "said",
    [
        "Cannot truncate prompt with n_keep (1900) >= n_ctx (1024)",
        "The input token count (1900) exceeds the maximum number of tokens allowed (1024).",
        "The decoder prompt (length 1900) is longer than the maximum model length of 1024.",
    ],
)
@pytest.mark.parametrize("format", ["text", "native"])
def test_the_window_is_read_from_an_overflow(server, said, format):
    llm = served(server, call("dump"), refusal(400, said), DONE, format=format)
    assert BaseAgent("a", "r", llm, [action(lambda: "word " * 2000, name="dump")], logger=QUIET)("go") == "done"
    assert llm.context_window == 1024 and len(str(server.requests[-1]["messages"])) < 4096


@pytest.mark.parametrize(("reply", "status"), [(refusal(418, "no"), 418), (completion(""), None)])
def test_an_error_has_its_status_in_a_replay_too(server, reply, status):
    for mode in ("record", "replay"):
        with pytest.raises(LLMError) as raised, cassette("run.jsonl", mode):
            run(server, reply)
        assert raised.value.status == status
