import os
import socket

import pytest
from postgres import Postgres, find_programs
from support import MockServer, require

SETTINGS = ("OPENAI_", "ZTEAM_", "ZISHU_", "BOCHA_", "TAVILY_", "BASE_URL", "CHAT_MODEL", "LANGCHAIN_", "LANGSMITH_")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No settings of the developer's, an empty working folder, and loopback only."""
    for name in list(os.environ):
        if name.upper().startswith(SETTINGS) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("zteam.llm.client._FIRST_WAIT", 0.001)
    with MockServer() as mock:
        yield mock
        mock.shutdown()


@pytest.fixture(scope="session")
def postgres():
    require(find_programs(), "PostgreSQL")
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    is_file = request.param == "sqlite"
    return str(tmp_path / "运行 1.sqlite") if is_file else request.getfixturevalue("postgres").new_database()
