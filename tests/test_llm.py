import socket
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest
from support import QUIET, add, call, completion, eventually, finish

from zteam import LLM, BaseAgent, Budget, ChatAgent, ConfigError, LLMError, action

KEY = "sk-test-0123456789"
LLAMA = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 2048}}]


def model(server, **options):
    return LLM(base_url=server.url, model_name="m", **options)


def worker(server, actions=(add,), **options):
    return BaseAgent("worker", "You work.", model(server, **options), actions, logger=QUIET)


def test_a_plain_prompt_is_sent_as_it_is_with_no_key(server):
    server.replies = ["你好"]
    assert model(server).run("你是谁？\ud83d") == "你好"
    assert server.requests == [{"model": "m", "messages": [{"role": "user", "content": "你是谁？?"}]}]
    assert "Authorization" not in server.headers[0]


def test_slow_packages_are_not_imported_until_needed():
    code = "import sys, zteam; zteam.BaseAgent('a', 'b', zteam.LLM()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"openai", "rich", "requests", "ddgs"} & set(loaded)


@pytest.mark.parametrize(
    "text",
    [
        "OPENAI_API_KEY={key}\nOPENAI_BASE_URL={url}\nOPENAI_MODEL=glm",
        "ZISHU_API_KEY= {key}\nbase_url = {url}\nchat_model = glm\n",
        '\ufeffOPENAI_API_KEY="{key}"\r\n\r\n# 注释\r\nexport openai_base_url={url}/\r\nOpenAI_Model=glm  # 模型\r\n',
        "OPENAI_API_KEY={key}\nOPENAI_BASE_URL={url}/chat/completions\nOPENAI_MODEL=glm",
    ],
)
def test_settings_come_from_dotenv(server, text):
    Path(".env").write_bytes(text.format(key=KEY, url=server.url).encode())
    server.replies = ["hi"]
    assert LLM().run("hello") == "hi"
    assert (server.headers[0]["Authorization"], server.requests[0]["model"]) == (f"Bearer {KEY}", "glm")


def test_a_dotenv_in_another_encoding_is_named():
    Path(".env").write_text("OPENAI_MODEL=m", encoding="utf-16")
    with pytest.raises(ConfigError, match=r"\.env is not UTF-8"):
        LLM()


@pytest.mark.parametrize(
    "line",
    [
        "OPENAI_BASE_URL: http://a.test/v1",
        "OPENAI_BASE_URL＝http://a.test/v1",
        '$env:OPENAI_BASE_URL="http://a.test/v1"',
        "set OPENAI_BASE_URL=http://a.test/v1",
        '"OPENAI_BASE_URL"=http://a.test/v1',
        "OPENAI-BASE-URL=http://a.test/v1",
        "OPENAI_BASEURL=http://a.test/v1",
        "OPENAI_API_URL=a.test:8080",
        "OPENAI_BASE_URL=${NOT_SET_ANYWHERE}",
        "OPENAI_MODEL=m OPENAI_BASE_URL=http://a.test/v1",
        "http://a.test/v1",
    ],
)
def test_a_mistyped_address_is_not_skipped(line):
    Path(".env").write_text(f"OPENAI_API_KEY=k\n\n{line}\n", encoding="utf-8")
    with pytest.raises(ConfigError, match="line 3"):
        LLM()


A, B, OPENAI = "http://a.test/v1", "http://b.test/v1", "https://api.openai.com/v1"


@pytest.mark.parametrize(
    ("environment", "dotenv", "arguments", "expected"),
    [
        ({"OPENAI_API_KEY": "k"}, "", {}, ("k", OPENAI)),
        ({}, f"# OPENAI_BASE_URL={A}\nOPENAI_BASE_URL=\nSHOP_BASE_URL={B}\nOPENAI_API_KEY=k", {}, ("k", OPENAI)),
        ({"OPENAI_API_KEY": "k"}, "", {"base_url": A}, (None, A)),
        ({"OPENAI_API_KEY": "k"}, f"OPENAI_BASE_URL={A}", {}, (None, A)),
        ({"OPENAI_BASE_URL": B}, f"OPENAI_BASE_URL={A}\nOPENAI_API_KEY=k", {}, (None, B)),
        ({"OPENAI_BASE_URL": A}, f"OPENAI_BASE_URL={A}\nOPENAI_API_KEY=k", {}, ("k", A)),
        ({"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": A}, f"OPENAI_BASE_URL={A}", {}, (None, A)),  # after load_dotenv()
        ({}, f"OPENAI_API_BASE={A}\nOPENAI_API_KEY=k", {}, ("k", A)),
        ({}, f"base_url={A}\nOPENAI_API_KEY=k", {}, (None, A)),
        ({}, f"OPENAI_BASE_URL={A}\nZISHU_API_KEY=z", {}, (None, A)),
        ({}, f"OPENAI_BASE_URL={A}\nOPENAI_API_KEY=k", {"base_url": A + "/"}, ("k", A + "/")),
        ({}, f"OPENAI_BASE_URL={A}\nOPENAI_API_KEY=k", {"base_url": B}, (None, B)),
        ({}, f"OPENAI_BASE_URL={A}\nZISHU_API_KEY=z\nbase_url={B}", {"api_key": "z"}, ("z", B)),
        ({}, f"OPENAI_BASE_URL={A}", {"api_key": "mine"}, ("mine", A)),
        ({}, "ZISHU_API_KEY=z", {"api_key": "z"}, ("z", None)),
        ({}, "", {"api_key": "mine"}, ("mine", None)),
    ],
)
def test_a_key_stays_with_its_address(monkeypatch, environment, dotenv, arguments, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    Path(".env").write_text(dotenv)
    llm = LLM(**arguments)
    assert (llm.api_key, llm.base_url) == expected


def test_the_environments_headers_go_only_to_its_own_server(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"api-key: {KEY}\nauthorization: {KEY}")
    server.replies = [finish("ok")]
    worker(server)("go")
    assert [KEY in str(each) for each in server.headers] == [False, False]
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    worker(server)("go")
    assert [server.headers[-1][name] for name in ("api-key", "OpenAI-Project")] == [KEY, KEY]


def test_a_local_server_is_reached_past_a_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{server.server_port}")
    server.replies = [lambda handler: handler.path]
    assert model(server).run("x") == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({}, "OPENAI_BASE_URL="),
        ({"base_url": "localhost:8080"}, "http://"),
        ({"base_url": A, "api_key": "“k”"}, "quote"),
    ],
)
def test_bad_settings_are_named_at_the_first_call(arguments, told):
    llm = LLM(**arguments)
    with pytest.raises(ConfigError, match=told):
        llm.run("x")


def test_no_server():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        llm = LLM(base_url=f"http://127.0.0.1:{reserved.getsockname()[1]}/v1", max_retries=0)
        with pytest.raises(LLMError, match="Start the server"):
            llm.run("x")


@pytest.mark.parametrize(
    ("reply", "told", "requests"),
    [
        ((401, {"error": {"message": f"bad key {KEY}"}}), "refused the API key", 1),
        ((404, {"error": {"message": "model 'm' not found"}}), "no model 'm'.*It offers: other", 1),
        ((404, b"Not Found"), "ends in /v1", 1),
        ((400, {"error": {"type": "exceed_context_size_error", "n_ctx": 512}}), "too long", 1),
        ((400, [{"error": {"message": "odd"}}]), "HTTP 400: odd", 1),
        ((429, {"error": {"code": "insufficient_quota"}}), "no credit", 1),
        ((429, {}, {"Retry-After": "200"}), "rate-limiting", 1),
        ((500, {"error": "boom"}), "boom.*3 times", 3),
        (completion(None), "empty", 3),
        (completion("<think>on and on", "length"), "reasoning", 3),
        (completion("", "content_filter"), "content filter", 1),
        ((200, {"choices": []}), "no choices", 3),
        ((200, {"error": {"message": "overloaded"}}), "overloaded", 3),
        ((200, b"<!doctype html><p>Sign in", {"Content-Type": "text/html"}), "HTML page", 3),
        ((200, b'{"choices": [', {"Content-Length": 99}), "connection broke", 3),
    ],
)
def test_a_failure_names_its_cause_after_bounded_retries(server, reply, told, requests):
    server.replies, server.models = [reply], [{"id": "other"}]
    with pytest.raises(LLMError, match=told) as raised:
        model(server, api_key=KEY).run("x")
    assert len(server.requests) == requests
    assert KEY not in "".join(traceback.format_exception(raised.value)) + repr(model(server, api_key=KEY))


def test_passing_faults_are_retried(server):
    server.replies = [(429, {}, {"Retry-After": "0"}), completion(None), "fine"]
    assert model(server).run("x") == "fine"


def test_a_dripping_reply_times_out(server):
    def drip(handler):
        handler.answer(200, b"", {"Content-Length": 9999})
        for _ in range(9999):
            handler.wfile.write(b" ")
            time.sleep(0.02)

    server.replies = [drip]
    with pytest.raises(LLMError, match="timed out"):
        model(server, timeout=0.2, max_retries=0).run("x")


@pytest.mark.parametrize(
    "reply",
    [
        completion("<think>hm</think>\n\nYes"),
        completion("Yes", reasoning_content="hm"),
        completion("hm\n</think>\nYes"),
    ],
)
def test_reasoning_is_left_out(server, reply):
    server.replies = [reply]
    assert model(server).run("x") == "Yes"


def test_a_stop_word_that_fires_inside_reasoning_is_dropped_for_good(server):
    server.replies = ["<think>I expect", "<think>x</think>" + call("add", a=1, b=1), finish("2")]
    assert worker(server)("go") == "2"
    assert ["stop" in each for each in server.requests] == [True, False, False]


def test_a_stop_word_that_fires_inside_an_answer_is_dropped_for_the_retry(server):
    whole = 'Finish[{"response": "Notes\nObservation: blue"}]'
    server.replies = [lambda handler: whole.split(handler.body.get("stop", ["\0"])[0])[0]]
    assert worker(server)("go") == "Notes\nObservation: blue"


@pytest.mark.parametrize("cut", ['wipe[{"path": "/data/old/tm', 'wipe[{"path": "/data"}', "Final Answer: It is"])
def test_a_reply_cut_by_the_token_cap_is_never_run(server, cut):
    ran = []
    server.replies = [completion(cut, "length"), finish("ok")]
    assert worker(server, [action(lambda path: ran.append(path), name="wipe")])("go") == "ok"
    assert not ran
    assert "cut off" in server.requests[1]["messages"][-1]["content"]


def test_refused_fields_are_dropped_or_renamed_and_remembered(server):
    def strict(handler):
        refused = next((name for name in ("stop", "max_tokens", "temperature") if name in handler.body), None)
        return (400, {"error": {"param": refused, "code": "unsupported_parameter"}}) if refused else finish("ok")

    server.replies = [strict]
    agent = worker(server)
    assert (agent("one"), agent("two"), len(server.requests)) == ("ok", "ok", 5)
    assert "max_completion_tokens" in server.requests[-1]


def test_the_users_settings_win_over_the_agents(server):
    server.replies = [finish("ok")]
    worker(server, temperature=0.7, extra_body={"enable_thinking": False})("go")
    assert (server.requests[0]["temperature"], server.requests[0]["enable_thinking"]) == (0.7, False)


@pytest.mark.parametrize(
    ("models", "extras"),
    [(LLAMA, {"grammar"}), ([{"id": "m", "owned_by": "vllm"}], {"structured_outputs"}), (None, set())],
)
def test_only_a_known_server_is_sent_a_grammar(server, models, extras):
    server.replies, server.models = [finish("ok")], models
    worker(server)("go")
    assert server.requests[0].keys() - {"model", "messages", "temperature", "max_tokens", "stop"} == extras


def test_the_only_model_of_a_server_needs_no_name(server):
    server.replies, server.models = ["hi"], LLAMA
    llm = LLM(base_url=server.url)
    llm.run("x")
    assert (server.requests[0]["model"], llm.context_window) == ("m", 2048)
    server.models = [{"id": "a"}, {"id": "b"}]
    with pytest.raises(ConfigError, match="a, b"):
        LLM(base_url=server.url).run("x")


@pytest.mark.parametrize("error", ["This model's maximum context length is 2048 tokens", "prompt is too long"])
def test_an_agent_fits_itself_to_a_window_that_the_server_refuses_to_exceed(server, error):
    def small_window(handler):
        return (400, {"error": {"message": error}}) if len(str(handler.body)) > 6000 else finish("ok")

    server.replies = [call("dump"), small_window]
    assert worker(server, [action(lambda: "word " * 9999, name="dump")])("go") == "ok"


def test_calls_past_max_concurrency_wait_their_turn_within_their_budget(server):
    release = threading.Event()
    server.replies = [lambda _: release.wait(30) and "first", "second"]
    llm = LLM(base_url=server.url, model_name="m", max_concurrency=1)
    (first := threading.Thread(target=llm.run, args=("one",))).start()
    eventually(lambda: server.requests)
    waited = ChatAgent("a", "r", llm).run("two", budget=Budget(seconds=0.1))
    assert (waited.stop_reason, len(server.requests)) == ("budget_seconds", 1)
    release.set()
    first.join()
    assert llm.run("two") == "second"


def test_vllm_is_never_asked_for_more_tokens_than_its_window_has_left(server):
    server.models, server.replies = [{"id": "m", "owned_by": "vllm", "max_model_len": 4096}], ["hi"]
    ChatAgent("a", "r", LLM(base_url=server.url))("x" * 3000)
    assert 1024 <= server.requests[0]["max_tokens"] < 3100


def test_llama_cpps_full_cache_is_retried_and_does_not_shrink_the_window(server):
    server.models = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]
    server.replies = [(500, {"error": {"message": "Context size has been exceeded."}}), "hi"]
    llm = LLM(base_url=server.url)
    assert (ChatAgent("a", "r", llm)("x" * 9000), llm.context_window) == ("hi", 8192)


@pytest.mark.parametrize(("name", "window"), [("hf.co/unsloth/tiny:Q4_0", 4096), ("unsloth/tiny", 32768)])
def test_ollama_is_known_by_a_models_namespace_and_tag(server, name, window):
    server.models, server.replies = [{"id": name, "owned_by": "unsloth"}], ["hi"]
    llm = LLM(base_url=server.url)
    llm.run("hello")
    assert llm.context_window == window


def test_a_query_in_the_address_stays_a_query(server):
    server.replies = [lambda asked: asked.path]
    assert LLM("k", f"{server.url}?api-version=1", "m").run("hi") == "/v1/chat/completions?api-version=1"
