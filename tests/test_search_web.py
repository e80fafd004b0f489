"""The web searches, against a mock server on loopback. No real service is called."""

import json
import os
import socket
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote_plus, urlsplit
from uuid import uuid4

import primp
import pytest

from zteam.actions.search import BochaSearch, DocumentSearch, DuckDuckGoSearch, TavilySearch
from zteam.commons.errors import ConfigError, SearchError

NO_RESULTS = "No results found. Try other keywords."
TWO_RESULTS = "1. 微软 (https://a.example/1)\n成立于1975年\n\n2. Microsoft (https://b.example/2)\nFounded in 1975"
PAGES = [("微软", "https://a.example/1", "成立于1975年"), ("Microsoft", "https://b.example/2", "Founded  in\n1975")]

each_service = pytest.mark.parametrize("service", [BochaSearch, TavilySearch])
each_package = pytest.mark.parametrize("package", ["ddgs", "duckduckgo-search"])


class MockHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status, reply = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "BOCHA_API_KEY", "TAVILY_API_KEY")):
            monkeypatch.delenv(name)


@pytest.fixture
def mock_server():
    """Answers with each of `replies` in turn, and repeats the last."""
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHandler) as server:
        server.url, server.requests, server.replies = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mock_silent_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def mock_sites(mock_server, monkeypatch):
    """Both packages run whole, with their real HTTP client. Only the host in each URL becomes the mock's."""
    real_client = primp.Client
    mock_server.site_url = mock_server.url

    class MockRoutedClient:
        def __init__(self, **options):
            client = real_client(**options)
            self.headers_update, self._request = client.headers_update, client.request

        def request(self, method, url, **options):
            return self._request(method, f"{mock_server.site_url}/{urlsplit(url).hostname}", **options)

    monkeypatch.setattr(primp, "Client", MockRoutedClient)
    return mock_server


@pytest.fixture
def key():
    """New each time, since a remembered key stays hidden and would let a later test pass."""
    return f"sk-{uuid4().hex}"


def mock_reply(service, pages):
    if service is TavilySearch:
        return {"results": [{"title": title, "url": url, "content": text, "score": 0.9} for title, url, text in pages]}
    rows = [{"name": title, "url": url, "snippet": None, "summary": text} for title, url, text in pages]
    return {"code": 200, "log_id": "1", "msg": None, "data": {"webPages": {"value": rows}}}


def mock_error(service, status, reason):
    return {"detail": {"error": reason}} if service is TavilySearch else {"code": str(status), "message": reason}


def mock_page(package, pages):
    if package == "ddgs":
        row = '<div class="result__body"><h2>{0}</h2><a href="{1}">{2}</a></div>'
    else:
        row = '<li class="b_algo"><h2><a href="{1}">{0}</a></h2><p>{2}</p></li>'
    return f"<html><body>{''.join(row.format(*page) for page in pages) or 'There are no results for it'}</body></html>"


def failure(search):
    with pytest.raises(SearchError) as caught:
        search("microsoft")
    assert caught.value.__context__ is None  # it would hold the request, and so the key
    return str(caught.value)


# Bocha and Tavily


@pytest.mark.parametrize(
    ("service", "options"), [(BochaSearch, {"count": 2, "summary": True}), (TavilySearch, {"max_results": 2})]
)
def test_request_and_results(mock_server, key, service, options):
    mock_server.replies = [(200, mock_reply(service, PAGES * 2))]
    assert service(f" {key}\n", url=mock_server.url, max_results=2)("微软") == TWO_RESULTS
    [request] = mock_server.requests
    assert json.loads(request.body) == {"query": "微软", **options}
    assert request.headers["Authorization"] == f"Bearer {key}"


@pytest.mark.parametrize(("service", "variable"), [(BochaSearch, "BOCHA_API_KEY"), (TavilySearch, "TAVILY_API_KEY")])
def test_the_key_is_read_at_the_call(mock_server, tmp_path, key, service, variable):
    search = service(url=mock_server.url)
    assert f"Set {variable}" in failure(search)
    (tmp_path / ".env").write_text(f"{variable}={key}\n")
    mock_server.replies = [(401, mock_error(service, 401, f"{key} is wrong"))]
    assert "[hidden key] is wrong" in failure(search)
    assert [request.headers["Authorization"] for request in mock_server.requests] == [f"Bearer {key}"]


def test_netrc_does_not_replace_the_key(mock_server, tmp_path, monkeypatch, key):
    (tmp_path / "netrc").write_text("default login mock password mock\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    mock_server.replies = [(200, {"results": []})]
    TavilySearch(key, url=mock_server.url)("microsoft")
    assert mock_server.requests[0].headers["Authorization"] == f"Bearer {key}"


@each_service
def test_null_fields_and_long_or_broken_text(mock_server, key, service):
    pages = [(None, "https://a.example", None), (None, None, None), ("Cut \ud83d", None, "长" * 999)]
    mock_server.replies = [(200, mock_reply(service, pages))]
    assert service(key, url=mock_server.url)("x") == f"1. https://a.example\n\n2. Cut ?\n{'长' * 166}…"


@pytest.mark.parametrize(
    ("service", "reply", "expected"),
    [
        (BochaSearch, {"code": 200, "data": {}}, NO_RESULTS),
        (BochaSearch, {"code": 200, "data": {"webPages": None}}, NO_RESULTS),
        (BochaSearch, {"code": 200, "data": {"webPages": {"value": None}}}, NO_RESULTS),
        (BochaSearch, {"code": 200, "data": {"webPages": {"value": [{"url": "u", "snippet": "s"}]}}}, "1. u\ns"),
        (TavilySearch, {"results": []}, NO_RESULTS),
        (TavilySearch, {"results": None}, NO_RESULTS),
        (TavilySearch, {"results": [None, {}, {"url": "u"}]}, "1. u"),
    ],
)
def test_absent_fields(mock_server, key, service, reply, expected):
    mock_server.replies = [(200, reply)]
    assert service(key, url=mock_server.url)("microsoft") == expected


@each_service
@pytest.mark.parametrize(
    ("status", "advice"),
    [(400, "query"), (401, "_API_KEY"), (403, "balance"), (432, "limits"), (429, "wait"), (500, "later"), (302, "url")],
)
def test_errors_give_the_reason_and_the_fix(mock_server, key, service, status, advice):
    mock_server.replies = [(status, mock_error(service, status, "mock reason"))]
    message = failure(service(key, url=mock_server.url))
    assert f"{status}: mock reason" in message
    assert advice in message


@each_service
def test_an_error_inside_a_200(mock_server, key, service):
    mock_server.replies = [(200, mock_error(service, 403, "余额不足"))]
    assert "余额不足" in failure(service(key, url=mock_server.url))


@each_service
@pytest.mark.parametrize("status", [200, 502])
@pytest.mark.parametrize(
    "reply", ["<html>Sign in</html>", "", [], {}, {"results": ["x"], "data": {"webPages": "x"}}, {"data": None}]
)
def test_a_strange_reply_is_not_taken_for_no_results(mock_server, key, service, status, reply):
    mock_server.replies = [(status, reply)]
    assert ("url" if status == 200 else "502") in failure(service(key, url=mock_server.url))


@each_service
@pytest.mark.parametrize("padding", [0, 180, 480])  # the last two put the key where text is cut
def test_an_echoed_key_is_hidden(mock_server, key, service, padding):
    echo = "x" * padding + key
    mock_server.replies = [(401, mock_error(service, 401, echo)), (200, mock_reply(service, [(echo, echo, echo)]))]
    search = service(key, url=mock_server.url)
    assert key[:8] not in failure(search) + search("microsoft") + repr(search) + repr(vars(search))


@each_service
@pytest.mark.parametrize("stray", ["\nx", " x", "密", "\u200b", "é"])
def test_a_damaged_key_is_neither_sent_nor_shown(mock_server, key, service, stray):
    message = failure(service(key + stray, url=mock_server.url))
    assert "Copy it again" in message
    assert key not in message
    assert not mock_server.requests


@each_service
def test_timeout_and_closed_port(mock_silent_url, key, service):
    assert "within 0.05 seconds" in failure(service(key, url=mock_silent_url, timeout=0.05))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
    assert "Cannot reach" in failure(service(key, url=url))


# DuckDuckGo


@pytest.mark.parametrize(("package", "site"), [("ddgs", "html.duckduckgo.com"), ("duckduckgo-search", "www.bing.com")])
def test_each_package_asks_one_site(mock_sites, package, site):
    mock_sites.replies = [(200, mock_page(package, PAGES))]
    assert DuckDuckGoSearch(package=package, max_results=2)("微软") == TWO_RESULTS
    [request] = mock_sites.requests
    assert request.path.startswith(f"/{site}")
    assert "q=微软" in unquote_plus(request.path + request.body)


@each_package
def test_an_empty_page_is_no_results(mock_sites, package):
    mock_sites.replies = [(200, mock_page(package, []))]
    assert DuckDuckGoSearch(package=package)("microsoft") == NO_RESULTS


@each_package
@pytest.mark.parametrize("status", [202, 403, 429])
def test_a_rate_limit_is_an_error(mock_sites, package, status):
    mock_sites.replies = [(status, "<html>Slow down</html>")]
    cause = "refused the request" if package == "ddgs" else f"{status} Ratelimit"
    assert cause in failure(DuckDuckGoSearch(package=package))


def test_a_passing_rate_limit_is_survived(mock_sites):
    mock_sites.replies = [(202, ""), (200, mock_page("ddgs", PAGES))]
    assert DuckDuckGoSearch()("microsoft") == TWO_RESULTS


@each_package
def test_a_silent_site_times_out(mock_sites, mock_silent_url, package):
    mock_sites.site_url = mock_silent_url
    assert "timed out" in failure(DuckDuckGoSearch(package=package, timeout=0.5))


@each_package
@pytest.mark.parametrize("form", ["url", "dictionary", "http only", "environment"])
def test_the_proxy_carries_the_search(mock_sites, mock_silent_url, monkeypatch, package, form):
    url, mock_sites.site_url = mock_sites.url, mock_silent_url  # only the proxy can answer
    if form == "environment":
        monkeypatch.setenv("DDGS_PROXY", url)
    proxy = {"url": url, "dictionary": {"http": mock_silent_url, "https": url}, "http only": {"http": url}}.get(form)
    mock_sites.replies = [(200, mock_page(package, PAGES))]
    assert DuckDuckGoSearch(proxy, package=package, timeout=2, max_results=2)("微软") == TWO_RESULTS


@each_package
def test_a_proxy_password_is_hidden(monkeypatch, package):
    def mock_client(proxy, **options):
        raise ValueError(f"bad proxy {proxy}")

    monkeypatch.setattr(primp, "Client", mock_client)
    assert "(bad proxy http://127.0.0.1:1)" in failure(DuckDuckGoSearch("http://me:p@ss@127.0.0.1:1", package=package))


def test_the_old_package_leaves_warnings_alone(mock_sites, recwarn):
    mock_sites.replies = [(200, mock_page("duckduckgo-search", PAGES))]
    search = DuckDuckGoSearch(package="duckduckgo-search", max_results=2)
    warnings.simplefilter("ignore", ResourceWarning)
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(search, ["微软"] * 8)) == {TWO_RESULTS}
    assert warnings.filters == filters
    assert not recwarn.list


@pytest.mark.parametrize(
    ("package", "command"),
    [("ddgs", "pip install ddgs"), ("duckduckgo-search", 'pip install "zteam[duckduckgo-search]"')],
)
def test_a_missing_package_names_its_install_command(mock_sites, monkeypatch, package, command):
    monkeypatch.setitem(sys.modules, package.replace("-", "_"), None)
    assert failure(DuckDuckGoSearch(package=package)).endswith(command)


# All four


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (DuckDuckGoSearch, "DuckDuckGo_Search"),
        (BochaSearch, "Bocha_Search"),
        (TavilySearch, "Tavily_Search"),
        (partial(DocumentSearch, "absent"), "Document_Search"),
    ],
)
def test_a_call_is_an_effect_that_needs_nothing_to_replay(monkeypatch, build, name):
    monkeypatch.setattr("zteam.actions.search.base.effect", lambda kind, request, perform, name: (kind, request, name))
    assert build()("微软") == ("tool", {"query": "微软"}, name)
    renamed = build(name="Manuals", description="Search the manuals.")
    assert (renamed.action_name, renamed.action_desc) == ("Manuals", "Search the manuals.")


def test_a_blank_query_is_not_sent(mock_server, key):
    with pytest.raises(SearchError, match="query is empty"):
        BochaSearch(key, url=mock_server.url)(" \n")


@pytest.mark.parametrize(
    ("build", "option", "value"),
    [
        (BochaSearch, "max_results", 0),
        (BochaSearch, "url", "127.0.0.1/search"),
        (TavilySearch, "timeout", None),
        (DuckDuckGoSearch, "timeout", 0),
        (DuckDuckGoSearch, "package", "bing"),
    ],
)
def test_a_bad_option_is_named(build, option, value):
    with pytest.raises(ConfigError, match=option):
        build(**{option: value})


def test_building_imports_nothing_heavy():
    program = (
        "import sys; from zteam.actions.search import *;"
        "BochaSearch(), TavilySearch(), DuckDuckGoSearch(), DocumentSearch('absent');"
        "print({'ddgs', 'duckduckgo_search', 'requests', 'sqlite3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
