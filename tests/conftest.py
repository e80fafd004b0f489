import os
import socket

import pytest
from support import MockServer

SETTINGS = ("OPENAI_", "ZISHU_", "BOCHA_", "TAVILY_", "BASE_URL", "CHAT_MODEL")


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
