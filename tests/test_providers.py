"""Headers, keys that a function makes, and the providers in the docs. Every server here is a mock."""

import asyncio
import copy
import json
import pickle
import re
import traceback
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import QUIET, ROOT, MockServer, add, call, completion, finish, served

from zteam import LLM, BaseAgent, ConfigError, LLMError, Session, action, cassette
from zteam.commons import keys

SECRET = "az-0f3c9d-secret-value"


def numbered_keys(label):
    numbers = count(1)
    return lambda: f"{label}-{next(numbers):05}-minted"


def module_key():
    return "from-a-module-function-1"


def sent(server, name="authorization"):
    return [each[name] for each in server.headers]


def echo(name, status=401):
    return lambda handler: (status, {"error": {"message": f"Bad: {handler.headers[name].split()[-1]}"}})


def test_the_function_is_called_for_each_request_and_each_retry(server):
    llm = served(server, (500, {}), "one", "two", api_key=numbered_keys("retry"))
    assert [llm.run("a"), llm.run("b")] == ["one", "two"]
    assert sent(server) == [f"Bearer retry-0000{number}-minted" for number in (1, 2, 3)]


def test_an_async_function_runs_on_the_callers_loop(server):
    loops = []

    async def key():
        loops.append(asyncio.get_running_loop())
        return "async-key-12345\n"

    async def main():
        await BaseAgent("a", "r", served(server, finish("ok"), api_key=key), logger=QUIET).arun("Go.")
        return asyncio.get_running_loop()

    assert {asyncio.run(main())} == set(loops)
    assert served(server, "hi", api_key=key).run("a") == "hi"
    assert set(sent(server)) == {"Bearer async-key-12345"}


def test_a_run_records_waits_and_replays_without_secrets_or_the_function(server):
    @action(changes=True)
    def pay() -> str:
        return "paid"

    def quoting(handler):
        return finish(f"{handler.headers['authorization']} {handler.headers['x-gateway-auth']}")

    def talk(key, id):
        llm = served(server, call("pay"), quoting, api_key=key, headers={"X-Gateway-Auth": SECRET}, format="text")
        clerk, chat = BaseAgent("a", "r", llm, [pay], logger=QUIET), Session(id, "chats.sqlite")
        assert clerk.run("Pay.", session=chat).stop_reason == "waiting"
        return clerk.run("yes", session=chat).answer

    with cassette("run.jsonl", mode="record"):
        talk(numbered_keys("taped"), "one")
    requests = len(server.headers)
    with cassette("run.jsonl", mode="replay"):
        assert talk(partial(pytest.fail, "a replay asked for a key"), "one") == "Bearer [hidden key] [hidden key]"
    written = b"".join(each.read_bytes() for each in Path().iterdir() if each.is_file())
    assert len(server.headers) == requests and b"minted" not in written and SECRET.encode() not in written


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api-key", "first-secret-1"),
        ("Ocp-Apim-Subscription-Key", "second-secret-2"),
        ("X-Gateway", "Bearer third-secret-3"),
        ("X-Gateway", "9f8e7d6c5b4a39281706f5e4"),
        ("Cookie", "sid=fifth-secret-5"),
    ],
)
def test_a_secret_header_is_sent_and_never_shown(server, name, value):
    llm = served(server, echo(name), headers={name: value, "X-Title": "the front desk"})
    with pytest.raises(LLMError, match=r"refused the API key.*hidden key") as raised:
        llm.run("a")
    shown = f"{traceback.format_exception(raised.value)} {llm!r} {vars(llm)} {pickle.dumps(llm)}"
    assert value[-12:] not in shown and keys.scrub("the front desk") == "the front desk"
    assert (sent(server, name), sent(server, "x-title")) == ([value], ["the front desk"])


def test_new_keys_are_hidden_without_piling_up(server):
    make, before = numbered_keys("many"), len(keys._keys)
    with keys.short_lived_key("a-slow-request-1"):
        for _ in range(1000):
            with keys.short_lived_key(last := make()):
                assert keys.scrub(last) == "[hidden key]"
        assert keys.scrub("a-slow-request-1") == "[hidden key]"
    assert len(keys._keys) <= before + 130 and not keys._in_use and keys.scrub(last) == "[hidden key]"
    with pytest.raises(LLMError, match=r"Bad: \[hidden key\]"):
        served(server, echo("authorization"), api_key=make).run("a")


def test_a_lasting_key_outlives_its_use_as_a_short_lived_one():
    with keys.short_lived_key("both-kinds-of-key-1"):
        keys.remember_key("both-kinds-of-key-1")
    for number in range(200):
        with keys.short_lived_key(f"newer-key-{number}-of-200"):
            pass
    assert keys.scrub("both-kinds-of-key-1") == "[hidden key]"


def test_only_the_same_origin_gets_them_after_a_redirect(server):
    with MockServer() as other:
        other.replies = ["moved"]
        redirects = [(307, {}, {"Location": f"{each.url}/chat/completions"}) for each in (server, other)]
        llm = served(server, *redirects, api_key=module_key, headers={"api-key": SECRET, "X-Tenant": "7"})
        assert llm.run("a") == "moved"
        other.shutdown()
    assert sent(server, "api-key") == [SECRET] * 2 and sent(server) == [f"Bearer {module_key()}"] * 2
    assert [sent(other, name) for name in ("authorization", "api-key", "x-tenant")] == [[None]] * 3


def test_a_key_from_the_environment_goes_only_to_its_own_address(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    served(server, "hi", headers={"api-key": SECRET}).run("a")
    with pytest.raises(ConfigError, match="No model server"):
        LLM(module_key).run("a")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    served(server, "hi", headers={"api-key": SECRET}).run("a")
    served(server, "hi", headers={"Authorization": "Basic dXNlcjpwYXNz"}).run("a")
    LLM(module_key, model_name="m").run("a")
    assert sent(server) == [None, "Bearer sk-for-openai-only", "Basic dXNlcjpwYXNz", f"Bearer {module_key()}"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"headers": [("a", "b")]}, "headers is a dict"),
        ({"headers": {"a": "b", f"api-key: {SECRET}": ""}}, "name of header 2"),
        ({"headers": {1: "b"}}, "name of header 1"),
        ({"headers": {"api-key": None}}, "api-key must be a string, not NoneType"),
        ({"headers": {"api-key": f"{SECRET}\r\nX-More: 1"}}, "one line of printable ASCII"),
        ({"headers": {"X-Title": "前台"}}, "X-Title must be one line"),
        ({"headers": {"Content-Length": "1"}}, "sets the header Content-Length itself"),
        ({"headers": {"x-id": "1", "X-Id": "2"}}, "twice"),
        ({"headers": {"Authorization": SECRET}, "api_key": module_key}, "Give only one"),
        ({"api_key": SECRET.encode()}, "string, or a function"),
    ],
)
def test_bad_options_are_refused_without_quoting_a_secret(options, said):
    with pytest.raises(ConfigError, match=said) as raised:
        LLM(**options)
    assert SECRET not in str(raised.value)


def test_a_local_model_takes_no_headers():
    with pytest.raises(ConfigError, match="takes no headers"):
        LLM.local(headers={"X-Id": "1"})


@pytest.mark.parametrize("key", [None, "", b"bytes-of-a-key", "two\nlines-of-a-key"])
def test_a_function_that_returns_no_key_sends_nothing(server, key):
    with pytest.raises(ConfigError, match="api_key function must return") as raised:
        served(server, "hi", api_key=lambda: key).run("a")
    assert not server.headers and "of-a-key" not in str(raised.value)


def test_a_function_that_raises_is_tried_again(server):
    def key():
        tries.append(1)
        raise TimeoutError("the vault is slow")

    tries = []
    with pytest.raises(LLMError, match=r"api_key function failed with TimeoutError: the vault is slow"):
        served(server, "hi", api_key=key).run("a")
    assert len(tries) == 3 and not server.headers


def test_a_pickle_names_its_secrets_or_goes_without(server, monkeypatch):
    monkeypatch.setenv("GATEWAY", SECRET)
    data = pickle.dumps(served(server, "hi", api_key=module_key, headers={"api-key": SECRET, "X-Id": "7"}))
    assert SECRET.encode() not in data and pickle.loads(data).run("a") == "hi"
    assert (sent(server), sent(server, "api-key"), sent(server, "x-id")) == (
        [f"Bearer {module_key()}"],
        [SECRET],
        ["7"],
    )

    llm = served(server, "hi", api_key=partial(str, "held-by-the-callable"), headers={"api-key": "in-no-variable-1"})
    data = pickle.dumps(pickle.loads(pickle.dumps(llm)))
    assert b"held-by" not in data and b"in-no-variable" not in data and copy.copy(llm).run("a") == "hi"
    with pytest.raises(ConfigError, match="lacks the header api-key and its api_key function"):
        pickle.loads(data).run("a")


def documented_path(provider):
    table = (ROOT / "docs/models.md").read_text(encoding="utf-8")
    return urlsplit(re.search(rf"^\| {provider} \| `(.+?)`", table, re.M)[1]).path


def llm_for(provider, server, **options):
    return LLM(base_url=server.url.removesuffix("/v1") + documented_path(provider), model_name="m", **options)


BEARER = {"api_key": "provider-key-1"}, ("authorization", "Bearer provider-key-1")
SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}


@pytest.mark.parametrize(
    ("provider", "path", "options", "header", "in_message", "in_call"),
    [
        ("Azure OpenAI", "/openai/v1", {"headers": {"api-key": SECRET}}, ("api-key", SECRET), {}, {}),
        ("Azure OpenAI", "/openai/v1", {"api_key": module_key}, ("authorization", f"Bearer {module_key()}"), {}, {}),
        ("Anthropic", "/v1", *BEARER, {}, {}),
        ("Gemini", "/v1beta/openai", *BEARER, {}, SIGNED),
        ("DeepSeek", "", *BEARER, {"reasoning_content": "I will add."}, {}),
    ],
)
def test_a_hosted_provider_runs_a_tool(server, monkeypatch, provider, path, options, header, in_message, in_call):
    def reply(handler):
        if handler.path != f"{path}/chat/completions" or handler.headers[header[0]] != header[1]:
            return 401, {}
        *_, said, last = handler.body["messages"]
        if last["role"] != "tool":
            made = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a": 1, "b": 2}'}}
            return completion(None, "tool_calls", tool_calls=[made | in_call], **in_message)
        is_sent_back = in_message.items() <= said.items() and in_call.items() <= said["tool_calls"][0].items()
        return f"It is {last['content'][0]}." if is_sent_back else (400, {})

    monkeypatch.setattr("zteam.llm.client.is_private", lambda host: False)
    server.replies = [reply]
    assert BaseAgent("a", "r", llm_for(provider, server, **options), [add], logger=QUIET)("1 + 2?") == "It is 3."
    assert len(server.requests) == 2 and not any("seed" in each for each in server.requests)


def test_ollama_needs_no_key_and_is_held_to_a_schema(server):
    server.models = [{"id": "m", "owned_by": "library"}]
    server.replies = [json.dumps({"name": "Finish", "arguments": {"response": "hi"}})]
    llm = llm_for("Ollama", server)
    assert BaseAgent("a", "r", llm, logger=QUIET)("Go.") == "hi" and set(sent(server)) == {None}
    assert server.requests[0]["response_format"]["type"] == "json_schema" and llm.context_window == 4096


def test_vllm_gets_its_key_and_a_grammar_and_reports_its_window(server):
    server.models, server.replies = [{"id": "m", "owned_by": "vllm", "max_model_len": 9000}], [finish("hi")]
    llm = llm_for("vLLM", server, **BEARER[0])
    assert BaseAgent("a", "r", llm, logger=QUIET)("Go.") == "hi" and set(sent(server)) == {BEARER[1][1]}
    assert "grammar" in server.requests[0]["structured_outputs"] and llm.context_window == 9000
