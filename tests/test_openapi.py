"""`OpenAPI`, against a FastAPI app and a server that records requests. Both are on loopback."""

import copy
import gzip
import json
import logging
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote, unquote

import pytest
import uvicorn
from fastapi import FastAPI, Form, Header, HTTPException, Query
from pydantic import BaseModel, Field
from support import PNG, agent, call, eventually, finish, free_port, last_observation

from zteam import Budget, CassetteMismatch, ConfigError, Retry, Session, ToolError, cassette
from zteam.actions import OpenAPI
from zteam.actions.parameters import signature_of
from zteam.commons.keys import has_strangers
from zteam.prompts.signatures import show_action
from zteam.protocol.grammar import reply_grammar

KEY = "k3y/with+signs=0123456789"
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}
UNUSED = "http://127.0.0.1:1"  # for tests that send nothing


class Service(ThreadingHTTPServer):
    """Keeps each request. A reply is (status, body[, headers]) or a function of the handler, and the last repeats."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests, self.replies = f"http://127.0.0.1:{self.server_port}", [], [(200, {"ok": True})]
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply := reply(self) if callable(reply) else reply:
            self.answer(*reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_any

    def answer(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@pytest.fixture
def service():
    with Service() as running:
        yield running


@pytest.fixture
def elsewhere():
    with Service() as running:
        yield running


def spec_of(paths, schemas=None, **rest):
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas or {}}, **rest}


def one(*parameters, method="get", path="/x", body=None, kind="application/json", schemas=None, **content):
    """A specification with the one operation `op`."""
    operation = {"operationId": "op", "parameters": list(parameters)}
    if body is not None:
        method, operation["requestBody"] = "post", {"required": True, "content": {kind: {"schema": body, **content}}}
    return spec_of({path: {method: operation}}, schemas)


def parameter(name, place="query", schema=TEXT, **rest):
    return {"name": name, "in": place, "schema": schema, **rest}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def tool(spec, url=UNUSED, **options):
    (only,) = OpenAPI(spec, url, **options).actions()
    return only


def names(spec, **options):
    return [each.action_name for each in OpenAPI(spec, UNUSED, **options).actions()]


def takes(action):
    return list(signature_of(action).parameters)


class Part(BaseModel):
    name: str
    parts: "list[Part]" = []


class Order(BaseModel):
    item: Literal["lamp", "desk"]
    count: int = Field(1, ge=1, description="How many.")
    note: str | None = None
    floor: int | None = None
    made_of: Part | None = None


@contextmanager
def shop():
    """The URL of a FastAPI app, and the orders that it has taken."""
    app, orders = FastAPI(), []

    @app.get("/orders/{order_id}")
    def get_order(order_id: str, x_customer: Annotated[str, Header()], tags: Annotated[list[str], Query()] = ()):
        """Look up an order."""
        if order_id == "none":
            raise HTTPException(404, "No such order.")
        return {"id": order_id, "customer": x_customer, "tags": tags}

    @app.get("/orders/{order_id}/margin")
    def get_margin(order_id: str):
        return "private"

    @app.post("/orders", status_code=201)
    def place_order(order: Order):
        orders.append(order.model_dump(exclude_unset=True))
        return {"id": f"A{len(orders)}"}

    @app.post("/reviews")
    def review(stars: Annotated[int, Form()], text: Annotated[str, Form()]):
        return [stars, text]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", orders
        finally:
            server.should_exit = True
            thread.join()


def test_a_fastapi_app_is_shown_plainly_and_called():
    with shop() as (url, orders):
        look, _, place, review = OpenAPI(f"{url}/openapi.json", headers={"X-Customer": "c1"}).actions()
        assert show_action(look) == (
            '- get_order[{"order_id": <string>, "tags": <optional list of string>}] Look up an order.'
        )
        assert '"item": <"lamp" or "desk">, "count": <optional integer: How many>' in show_action(place)
        assert [each.changes for each in (look, place, review)] == [False, True, True]
        assert "place_order[" in reply_grammar([look, place, review])
        assert look(order_id=7, tags=["a", "b&c"]) == {"id": "7", "customer": "c1", "tags": ["a", "b&c"]}
        assert review(stars="5", text="好 & cheap") == [5, "好 & cheap"]
        tree = {"name": "a", "parts": [{"name": "b", "parts": [{"name": "c"}]}]}
        assert place(item="lamp", count=None, note=None, floor="3", made_of=tree) == {"id": "A1"}
        assert orders == [{"item": "lamp", "note": None, "floor": 3, "made_of": tree}]
        with pytest.raises(Retry, match=r"404 Not Found.*No such order"):
            look(order_id="none")


def test_a_value_cannot_reach_another_route_of_a_server_that_unescapes_paths():
    with shop() as (url, _):
        look = tool(f"{url}/openapi.json", url, headers={"X-Customer": "c1"}, only=["get_order"])
        with pytest.raises(Retry, match="another operation"):
            look(order_id="7/margin")
        assert look(order_id="7?x=1#y")["id"] == "7?x=1#y"


def test_a_run_replays_with_the_service_and_its_specification_gone():
    def run(url, *replies, **options):
        api = OpenAPI(f"{url}/openapi.json", headers={"X-Customer": lambda context: context}, **options)
        worker = agent(*replies, actions=[api])
        return worker.run("yes", history=worker.run("Order a lamp.", context="c1"), context="c1")

    with shop() as (url, orders), cassette("run.jsonl", "record"):
        looks = call("get_order", order_id="none"), call("get_order", order_id="7")
        result = run(url, *looks, call("place_order", item="lamp"), finish("A1"))
    assert orders == [{"item": "lamp"}] and [each.status for each in result.changes] == ["done"]
    with cassette("run.jsonl"):
        assert run(url).changes == result.changes
    with pytest.raises(CassetteMismatch, match="only"), cassette("run.jsonl"):
        run(url, only=["get_order"])


def test_a_wait_is_resumed_from_a_session_by_new_objects_and_runs_once(service):
    def desk(*replies):
        spec = one(parameter("id", "path"), method="delete", path="/x/{id}")
        return agent(*replies, actions=[OpenAPI(spec, service.url, {"Authorization": f"Bearer {KEY}"})])

    asked = desk(call("op", id=".."), call("op", id="7")).run("Remove 7.", session=Session("s", "chat.sqlite"))
    assert [each.arguments for each in asked.request.calls] == [{"id": "7"}] and not service.requests
    assert desk(finish("Gone.")).run("yes", session=Session("s", "chat.sqlite")).answer == "Gone."
    assert [(each.path, each.headers["Authorization"]) for each in service.requests] == [("/x/7", f"Bearer {KEY}")]


@pytest.mark.parametrize(
    ("method", "options", "waits"),
    [
        ("get", {}, False),
        ("head", {}, False),
        ("put", {}, True),
        ("post", {"read_only": ["op"]}, False),
        ("post", {"confirm": False}, False),
    ],
)
def test_what_waits_for_a_yes(service, method, options, waits):
    result = agent(call("op"), finish("x"), actions=[OpenAPI(one(method=method), service.url, **options)]).run("Go.")
    assert (bool(result.request), len(service.requests)) == (waits, 0 if waits else 1)


def test_names_are_short_and_distinct_and_do_not_depend_on_the_choice():
    spec = spec_of(
        {
            "/a/{id}": {"get": {}, "put": {"operationId": "repos/set-name"}, "post": {"operationId": "Finish"}},
            "/b": {"get": {"operationId": "index_b_get"}, "post": {"operationId": "x" * 99}},
            "/c": {"get": {"operationId": "index_c_get"}, "post": {"operationId": "get_b"}},
        }
    )
    *first, long, index, taken = names(spec)
    assert [*first, index, taken] == ["get_a_by_id", "repos_set_name", "post_a_by_id", "get_b_2", "get_c", "get_b"]
    assert len(long) == 64
    only = ["GET /c", "repos/set-name", "my_get_b_2"]
    assert names(spec, only=only, prefix="my_") == ["my_repos_set_name", "my_get_b_2", "my_get_c"]
    for option in ("only", "read_only"):
        with pytest.raises(ConfigError, match=r"no operation repos_setname\. It has: repos_set_name"):
            names(spec, **{option: ["repos_setname"]})


def test_clashing_names_are_told_apart_and_read_only_fields_are_left_out(service):
    base = {"properties": {"id": TEXT, "made": TEXT | {"readOnly": True}}, "required": ["made"]}
    body = {"allOf": [ref("Base"), {"properties": {"self": NUMBER, "tag": TEXT | {"nullable": True}}}]}
    given = parameter("id", "path"), parameter("id"), parameter("page[size]"), parameter("If-Match", "header")
    action = tool(one(*given, path="/x/{id}", body=body, schemas={"Base": base}), service.url)
    assert takes(action) == ["id", "query_id", "page_size", "body_id", "self", "tag", "if_match"]
    action(id="1", query_id="2", page_size="3", body_id="4", self=5, tag=None, if_match="6")
    (sent,) = service.requests
    assert (sent.path, sent.headers["If-Match"]) == ("/x/1?id=2&page%5Bsize%5D=3", "6")
    assert json.loads(sent.body) == {"id": "4", "self": 5, "tag": None}


def test_long_descriptions_and_large_schemas_are_shown_briefly_and_validated_whole():
    wide = {"properties": {f"f{number}": NUMBER for number in range(100)}}
    spec = one(body={"properties": {"wide": wide, "zone": {"type": "string", "enum": list(map(str, range(99)))}}})
    about = "Sets the **whole** [thing](http://localhost/docs), for <b>good</b>.\n\n" + "And more " * 200
    spec["paths"]["/x"]["post"] |= {"summary": "Set it", "description": about}
    action = tool(spec)
    assert show_action(action) == (
        '- op[{"wide": <optional object>, "zone": <optional string>}] Set it. Sets the whole thing, for good.'
    )
    with pytest.raises(Retry, match=r"wide\.f99 cannot be x"):
        action(wide={"f99": "x"})


NODE = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 0, "exclusiveMinimum": True}}}
NODE["properties"] |= {"next": ref("Node"), "day": {"type": "string", "format": "date"}, "any": {}}
NODE["properties"] |= {"code": {"type": "string", "pattern": r"^\p{Lu}+$"}}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"n": 0}, "n cannot be 0"),
        ({"next": {"next": {"next": {"next": {"next": {"n": "x"}}}}}}, "next.next.next.next.next.n cannot be x"),
        ({"day": "tomorrow"}, "not a 'date'"),
        ({"code": "abc"}, "must match"),
        ({"sort": "up"}, "one of"),
        ({"other": 1}, 'no parameter "other"'),
        ({"any": float("nan")}, "finite"),
        ({"any": "\ud83d"}, "whole characters"),
    ],
)
def test_arguments_are_validated_before_any_request(service, arguments, words):
    spec = one(parameter("sort", schema={"enum": ["asc"]}), body=ref("Node"), schemas={"Node": NODE})
    with pytest.raises(Retry, match=words):
        tool(spec, service.url)(**arguments)
    assert not service.requests


def test_subtypes_that_their_base_lists_are_flattened_and_validated(service):
    def subtype(field):
        return {"allOf": [ref("Pet"), {"properties": {field: NUMBER}, "required": [field]}]}

    pet = {"properties": {"name": TEXT}, "required": ["name"], "oneOf": [ref("Cat"), ref("Dog")]}
    action = tool(
        one(body=ref("Pet"), schemas={"Pet": pet, "Cat": subtype("lives"), "Dog": subtype("tricks")}), service.url
    )
    assert takes(action) == ["name", "lives", "tricks"]
    assert action(name="a", tricks=2) == {"ok": True}
    with pytest.raises(Retry, match="the body cannot be"):
        action(name="a")


def test_validation_that_would_not_end_is_stopped(monkeypatch):
    monkeypatch.setattr("zteam.actions.openapi.validation.MAX_REFERENCES", 500)
    monkeypatch.setattr("zteam.actions.openapi.validation._PATTERN_SECONDS", 0.01)
    doubling = {f"S{each}": {"anyOf": [ref(f"S{each + 1}"), ref(f"S{each + 1}")]} for each in range(40)}
    body = {"properties": {"a": ref("S0"), "b": {"pattern": "^(a|aa)+$"}}}
    action = tool(one(body=body, schemas=doubling | {"S40": NUMBER}))
    for arguments in ({"a": "x"}, {"b": "a" * 80 + "!"}):
        with pytest.raises(Retry, match="too long to validate"):
            action(**arguments)


@pytest.mark.parametrize(
    ("options", "value", "query"),
    [
        ({}, ["a", "b&c=d"], "v=a&v=b%26c%3Dd"),
        ({"explode": False}, ["a", "b,c"], "v=a,b%2Cc"),
        ({"style": "pipeDelimited"}, ["a", "b"], "v=a%7Cb"),
        ({"style": "spaceDelimited"}, ["a", "b"], "v=a%20b"),
        ({"style": "deepObject"}, {"a": {"b": [1]}}, "v%5Ba%5D%5Bb%5D%5B0%5D=1"),
        ({}, {"a": 1, "b": False}, "a=1&b=false"),
        ({}, "a#b +", "v=a%23b%20%2B"),
        ({"content": {"application/json": {}}}, {"a": 1}, "v=%7B%22a%22%3A%201%7D"),
    ],
)
def test_query_styles(service, options, value, query):
    tool(one(parameter("v", schema={}, **options)), f"{service.url}/v1/")(v=value)
    assert service.requests[0].path == f"/v1/x?{query}"


@pytest.mark.parametrize("value", ["a/b", "a?b=c", "a#b", "%2e%2e", "...", "a b", "茶", "{id}", "a\r\nb", "@localhost"])
def test_a_value_stays_one_segment_of_a_path(service, value):
    tool(one(path="/x/{id}/y"), service.url)(id=value)
    assert service.requests[0].path == f"/x/{quote(value, safe='')}/y"


@pytest.mark.parametrize(
    "arguments",
    [
        *({"id": each} for each in ("", ".", "..", "/", "../y", "a/", "a\\..\\b", "me", "ME", "x" * 20_000)),
        {"h": "a\r\nX-Admin: 1"},
        {"h": "茶"},
        {"filter": {"limit": 999}},
        {"piped": ["a|b"]},
        {"deep": {"a][b": 1}},
    ],
    ids=lambda arguments: ascii(arguments)[:30],
)
def test_a_value_that_would_not_stay_one_is_refused(service, arguments):
    given = parameter("h", "header"), parameter("limit"), parameter("filter", schema={"type": "object"})
    styled = parameter("piped", schema=TEXTS, style="pipeDelimited"), parameter("deep", schema={}, style="deepObject")
    spec = one(*given, *styled, path="/x/{id}")
    spec["paths"]["/x/me"] = {"get": {}}
    with pytest.raises(Retry):
        tool(spec, service.url, only=["op"])(**{"id": "1"} | arguments)
    assert not service.requests


def test_a_models_cookie_neither_replaces_nor_adds_one_and_none_is_kept(service):
    service.replies = [(200, {}, {"Set-Cookie": "kept=1"})]
    spec = one(parameter("theme", "cookie"), parameter("sid", "cookie"))
    action = tool(spec, service.url, headers={"Cookie": "sid=1"})
    assert takes(action) == ["theme"]
    action(theme="a; sid=2")
    action()
    assert [each.headers["Cookie"] for each in service.requests] == ["sid=1; theme=a%3B%20sid=2", "sid=1"]


def test_forms_text_and_bodies_that_are_no_object(service):
    fields = {"properties": {"tags": TEXTS, "meta": {"type": "object"}}}
    form = one(body=fields, kind="application/x-www-form-urlencoded", encoding={"meta": {"style": "deepObject"}})
    tool(form, service.url)(tags=["a", "b"], meta={"k": "v"})
    upload = {"properties": {"note": TEXT, "file": {"type": "string", "format": "binary"}}}
    parts = tool(one(body=upload, kind="multipart/form-data"), service.url)
    parts(note="a\r\n--b")
    tool(one(body=TEXT, kind="text/plain"), service.url)(body="茶")
    tool(one(body=TEXTS), service.url)(body=["a"])
    encoded, multipart, text, listed = service.requests
    assert unquote(encoded.body) == "tags=a&tags=b&meta[k]=v"
    message = message_from_bytes(f"Content-Type: {multipart.headers['Content-Type']}\r\n\r\n".encode() + multipart.body)
    assert [each.get_payload() for each in message.get_payload()] == ["a\r\n--b"] and takes(parts) == ["note"]
    assert (text.body.decode(), listed.body) == ("茶", b'["a"]')


def test_a_body_that_takes_further_fields_takes_none_that_is_read_only(service):
    body = {"properties": {"a": TEXT, "made": {"readOnly": True}}, "additionalProperties": NUMBER}
    action = tool(one(body=body), service.url)
    for wrong in ({"made": 1}, {"b": "x"}):
        with pytest.raises(Retry):
            action(**wrong)
    action(a="x", b=1)
    assert [json.loads(each.body) for each in service.requests] == [{"a": "x", "b": 1}]


def test_a_model_is_offered_no_header_that_the_user_sets():
    spec = one(*(parameter(each, "header") for each in ("x_tenant", "Authorization", "Host", "X-Key", "X-Trace")))
    spec["components"]["securitySchemes"] = {"key": {"type": "apiKey", "in": "header", "name": "x-key"}}
    assert takes(tool(spec, headers={"X-Tenant": lambda context: None})) == ["x_trace"]
    assert takes(tool(spec, headers=lambda context: {})) == []
    with pytest.raises(Retry, match="no parameter"):
        tool(spec, headers={"X-Tenant": "a"})(x_tenant="b")


@pytest.mark.parametrize("status", [200, 400, 500, 302])
@pytest.mark.parametrize("is_function", [False, True])
def test_a_key_that_the_service_repeats_is_hidden_everywhere(service, caplog, status, is_function):
    caplog.set_level(logging.INFO)
    echo = json.dumps({"got": KEY, KEY: [quote(KEY, safe="")]}).replace("/", r"\/").encode()
    service.replies = [(status, echo, {"Location": f"/{quote(KEY)}"})]
    spec = one(method="post")
    spec["paths"]["/x"]["post"]["description"] = "" if is_function else f"Try it with {KEY}."
    api = OpenAPI(spec, service.url, (lambda context: {"X-Pass": context}) if is_function else {"X-Pass": KEY})
    worker = agent(call("op"), finish("x"), repeat=True, actions=[api])
    with cassette("run.jsonl", "record"):
        result = worker.run("Go.", confirm=False, context=KEY)
    assert service.requests[0].headers["X-Pass"] == KEY and "[hidden key]" in str(result.changes[0].result)
    written = [*worker.llm.prompts, Path("run.jsonl").read_text(), caplog.text, repr(result), repr(vars(api))]
    assert [each for each in written if "0123456789" in each] == []


def test_headers_follow_a_redirect_only_within_the_origin(service, elsewhere):
    service.replies = [(307, b"", {"Location": "/y"}), (307, b"", {"Location": f"{elsewhere.url}/z?signed=1"})]
    with pytest.raises(Retry, match=f"redirect to {elsewhere.url}/z was not followed"):
        tool(one(body=TEXTS), service.url, headers={"X-Pass": KEY})(body=["a"])
    assert [(each.path, each.headers["X-Pass"], each.body) for each in service.requests[1:]] == [("/y", KEY, b'["a"]')]
    assert not elsewhere.requests


def test_headers_go_to_no_host_that_only_serves_or_is_named_by_the_specification(service, elsewhere):
    spec, headers = one() | {"servers": [{"url": elsewhere.url}]}, {"X-Pass": KEY}
    elsewhere.replies = [(200, spec)]
    tool(f"{elsewhere.url}/spec", service.url, headers=headers)()
    service.replies = [(302, b"", {"Location": f"{elsewhere.url}/spec"})]
    assert tool(f"{service.url}/spec", service.url, headers=headers).action_name == "op"
    assert [each.headers["X-Pass"] for each in service.requests] == [KEY, KEY]
    for source in (spec, f"{service.url}/spec"):
        with pytest.raises(ConfigError, match="base_url="):
            tool(source, None, headers=headers)
    assert {(each.path, each.headers["X-Pass"]) for each in elsewhere.requests} == {("/spec", None)}


def test_without_base_url_the_specifications_server_is_used(service):
    server = {"url": service.url + "/{version}", "variables": {"version": {"default": "v2"}}}
    tool(one() | {"servers": [server]}, None)()
    service.replies = [(200, one() | {"servers": [{"url": "/v3"}]})]
    tool(f"{service.url}/docs/spec?key=1", None)()
    assert [each.path for each in service.requests] == ["/v2/x", "/docs/spec?key=1", "/v3/x"]
    with pytest.raises(ConfigError, match="base_url="):
        tool(one(), None)


def test_each_run_has_the_headers_of_its_own_context(service):
    async def token(context):
        return {"Authorization": f"Bearer {context['token']}"}

    api = OpenAPI(one(method="post"), service.url, token, confirm=False)

    def run(context):
        return agent(call("op"), finish("x"), repeat=True, actions=[api]).run("Go.", context=context)

    contexts = {"token": "a"}, {"token": "b"}, {"token": "c\r\nX-Admin: 1"}, {"other": 1}
    assert [run(each).changes[0].status for each in contexts] == ["done", "done", "failed", "failed"]
    assert [each.headers["Authorization"] for each in service.requests] == ["Bearer a", "Bearer b"]
    with pytest.raises(ConfigError, match="no context"):
        run(None)


def stays_silent(handler):
    handler.server.closing.wait(30)


def drips(start):
    def reply(handler):
        handler.wfile.write(start)
        while not handler.server.closing.wait(0.02):
            handler.wfile.write(b"x")

    return reply


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        ((204, b""), "done", "204 No Content"),
        ((303, b"", {"Location": "/made/1"}), "done", "/made/1"),
        ((200, gzip.compress(b"0" * 2**23), {"Content-Encoding": "gzip"}), "done", "larger than 4 MB"),
        ((422, {"detail": "too many"}), "failed", "too many"),
        ((429, b""), "failed", "429 Too Many Requests"),
        ((302, b"", {"Location": "/y"}), "unknown", "not followed"),
        ((503, b"", {"Retry-After": "0"}), "unknown", "503"),
        (lambda handler: None, "unknown", "connection broke"),
        (stays_silent, "unknown", "more than 0.5 s"),
        (drips(b"HTTP/1.1 200 OK\r\nX-Slow: "), "unknown", "more than 0.5 s"),
        (drips(b"HTTP/1.1 200 OK\r\n\r\n"), "done", "more than 0.5 s"),
    ],
)
def test_a_change_is_sent_once_and_gets_the_status_that_is_known(service, reply, status, words):
    service.replies = [reply]
    api = OpenAPI(one(method="post"), service.url, confirm=False, timeout=0.5 if "0.5" in words else 30)
    (change,) = agent(call("op"), *[finish("x")] * 2, actions=[api]).run("Go.").changes
    assert (change.status, len(service.requests)) == (status, 1) and words in change.result


def test_a_service_that_is_down_has_changed_nothing():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Retry, match="Nothing was sent"):
        tool(one(method="post"), url)()
    with pytest.raises(ToolError, match=f"at {url}/spec: there is no connection"):
        tool(f"{url}/spec?key=hush")


def test_a_silent_service_is_held_to_the_budget(service):
    service.replies = [stays_silent]
    worker = agent(call("op"), actions=[tool(one(), service.url)])
    assert worker.run("Go.", budget=Budget(seconds=0.3)).stop_reason == "budget_seconds"


def test_a_stranger_is_not_shown_how_the_service_failed(service):
    service.replies = [(500, {"trace": "line 7"})]
    token = has_strangers.set(True)
    try:
        with pytest.raises(ToolError, match=r"500 Internal Server Error\.$"):
            tool(one(), service.url)()
    finally:
        has_strangers.reset(token)


@pytest.mark.parametrize(
    ("body", "kind", "seen"),
    [
        (PNG, "image/png", f"[image/png, {len(PNG)} bytes, not shown]"),
        (b"a\0b", "", "[binary data, 3 bytes, not shown]"),
        ("茶".encode("gbk"), "text/plain; charset=gbk", "茶"),
        (b'\xef\xbb\xbf{"a":1}', "application/problem+json", '{"a": 1}'),
        (b"{broken", "application/json", "{broken"),
        (b"0" * (4 * 2**20 + 1), "text/csv", "larger than 4 MB. Ask for less."),
    ],
    ids=range(6),
)
def test_what_a_model_reads_of_a_reply(service, body, kind, seen):
    service.replies = [(200, body, {"Content-Type": kind})]
    worker = agent(call("op"), *[finish("x")] * 2, actions=[OpenAPI(one(), service.url)])
    worker("Go.")
    assert seen in last_observation(worker)


YAML = """\
openapi: 3.1.0
x-shared: &shared {in: query}
paths:
  /x:
    get:
      operationId: op
      summary: 查询
      parameters:
        - <<: *shared
          name: on
          schema: {type: [string, "null"], enum: [NO, 12:30, 2030-01-31, 007]}
      responses: {200: {description: fine}}
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_files_are_read_as_people_save_them(encoding, newline):
    Path("api.yaml").write_text(YAML, encoding, newline=newline)
    Path("api").write_text(json.dumps(one(), indent="\t"), encoding, newline=newline)
    assert show_action(tool("api.yaml")) == '- op[{"on": <optional "NO" or "12:30" or "2030-01-31" or "007">}] 查询'
    assert tool(Path("api")).action_name == "op"


def test_types_are_read_as_people_write_them():
    shown = signature_of(tool(one(body={"properties": {"a": {"type": ["Integer", None]}}}))).schema
    assert shown["properties"] == {"a": {"anyOf": [NUMBER, {"type": "null"}]}}


def aliases(form):
    return "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {form.replace('*', f'*a{n}')}\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"openapi": "3.0.0",\n "paths": }', "not valid JSON, at line 2, column 11"),
        ("openapi: 3.0.0\npaths:\n\t/x: {}", "not valid YAML, at line 3"),
        ("a: !!python/name:os.getcwd", "not valid YAML, at line 1"),
        ("a: !!int x", "cannot be read"),
        (YAML.encode("utf-16"), "not UTF-8"),
        ("<!DOCTYPE html>", "web page"),
        ("", "not an OpenAPI 3"),
        ('swagger: "2.0"', "Swagger 2.0"),
        ("openapi: 3.0.0\npaths: [1]", '"paths" must be a mapping'),
        ("openapi: 3.0.0", "no operations"),
        (aliases("[*, *]"), "more than 2,000,000 values.*line"),
        (aliases("{<<: [*, *]}"), "more than 2,000,000 values"),
        ("openapi: 3.0.0\na: &a [*a]", "contains itself"),
        ("- " * 100_000, "100 levels deep"),
        ('{"a": ' + "[" * 100_000, "100 levels deep"),
    ],
    ids=range(15),
)
def test_a_bad_file_is_refused_with_its_name_and_the_place(content, words):
    Path("api").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ConfigError, match=f"^api .*{words}"):
        tool("api")


def test_a_file_that_is_missing_or_too_large_is_refused():
    with pytest.raises(ConfigError, match=r"Cannot read .*api\.json"):
        tool("api.json")
    with Path("api.json").open("wb") as file:
        file.truncate(33 * 2**20)
    with pytest.raises(ConfigError, match="larger than 32 MB"):
        tool("api.json")


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        (one(body=ref("Gone")), "POST /x: requestBody: the reference #/components/schemas/Gone leads nowhere"),
        (one(body=ref("A"), schemas={"A": ref("B"), "B": ref("A")}), "circle"),
        (one({"in": "query"}), 'GET /x: parameter 1: it needs a "name"'),
        (one(parameter("a", schema="string")), 'parameter "a": a schema must be a mapping'),
        (one(body={"properties": []}), '"properties" must be a mapping'),
        (one(body={}, kind="image/png"), "it is image/png"),
        (one(path="@localhost/x"), 'starts with "/"'),
    ],
)
def test_an_odd_operation_is_named_and_spoils_no_other(odd, words):
    spec = odd | {"paths": odd["paths"] | {"/fine": {"get": {}}}}
    with pytest.warns(UserWarning, match=words):
        assert names(spec) == ["get_fine"]
    assert names(spec, only=["get_fine"]) == ["get_fine"]
    for alone, only in ((odd, None), (spec, ["op"])):
        with pytest.raises(ConfigError, match=words):
            names(alone, only=only)


def test_a_reference_reads_no_file_and_asks_no_host(elsewhere):
    Path("other.json").write_text(json.dumps(TEXT))
    for target in ("other.json", Path("other.json").absolute().as_uri(), f"{elsewhere.url}/other.json#/a"):
        with pytest.raises(ConfigError, match="leads outside"):
            tool(one(body={"properties": {"a": {"$ref": target}}}))
    assert not elsewhere.requests


def test_references_that_multiply_stay_small_or_are_refused(monkeypatch):
    doubling = {f"S{each}": {"properties": dict.fromkeys("ab", ref(f"S{each + 1}"))} for each in range(200)}
    spec = one(body=ref("S0"), schemas=doubling | {"S200": TEXT})
    assert len(show_action(tool(spec))) < 1000
    monkeypatch.setattr("zteam.actions.openapi.specification.MAX_PARTS", 1000)
    with pytest.raises(ConfigError, match="once its references are followed"):
        tool(spec)


def test_a_thousand_operations_are_read_and_built_once():
    operation = one(parameter("q"), body=ref("Node"))["paths"]["/x"]["post"] | {"operationId": ""}
    api = OpenAPI(spec_of({f"/x{each}/{{id}}": {"post": operation} for each in range(1000)}, {"Node": NODE}), UNUSED)
    started = time.process_time()
    first = api.actions()
    assert len(first) == 1000 and time.process_time() - started < 10
    assert api.actions() == first  # the same objects


@pytest.mark.parametrize(
    "options",
    [
        {"spec": 7},
        {"spec": "openapi: 3.0.0\npaths: {}"},
        {"base_url": "localhost:8000"},
        {"base_url": f"{UNUSED}?key=0123456789"},
        {"base_url": "http://me:0123456789@127.0.0.1"},
        {"headers": KEY},
        {"headers": {"X-Pass": f"{KEY}\nb"}},
        {"headers": {"X-Pass": None}},
        {"headers": {f"X-Pass: {KEY}": ""}},
        {"only": 3},
        {"confirm": print},
        {"timeout": 0},
    ],
)
def test_a_wrong_option_is_refused_at_once_and_not_quoted(options):
    with pytest.raises(ConfigError) as caught:
        OpenAPI(**{"spec": one(), "base_url": UNUSED} | options)
    assert "0123456789" not in str(caught.value)


def test_it_can_be_copied_and_pickled(service):
    api = OpenAPI(one(), service.url, {"X-Pass": KEY})
    (action,) = api.actions()
    assert copy.deepcopy(api) is api
    assert pickle.loads(pickle.dumps(api)).actions()[0]() == pickle.loads(pickle.dumps(action))() == {"ok": True}
    assert [each.headers["X-Pass"] for each in service.requests] == [KEY, KEY]


def test_without_the_extra_it_imports_and_names_its_install_command():
    missing = "import sys; sys.modules.update(yaml=None, referencing=None, jsonschema=None)"
    program = f"{missing}; from zteam.actions import OpenAPI; OpenAPI({{}}).actions()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "zteam[openapi]"' in done.stderr
