"""Each limit in docs/limits.md, passed in a process that has little memory and CPU time."""

import subprocess
import sys
import textwrap

import pytest
from support import ROOT

CAPS = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from support import *
from zteam import *
from zteam.cli import main

def sparse(name, start=b""):
    with open(name, "wb") as file:
        file.write(start)
        file.truncate(2**32)
    return name

def reply_to(text):
    worker = agent(text, finish("ok"), actions=[add])
    worker("go")
    print(last_observation(worker))
"""
CASES = {
    "an endless reply": (
        """
        def endless(handler):
            handler.send_response(200)
            handler.end_headers()
            while True:
                handler.wfile.write(b" " * 2**20)
        server = MockServer()
        server.replies = [endless]
        LLM("k", server.url, "m").run("go")
        """,
        "larger than 16 MB",
    ),
    "a long reply": ("reply_to('x' * 2**23)", "too long or too deeply nested"),
    "a nested reply": ("reply_to('add[{\"a\": ' + '[' * 10**6)", "too long or too deeply nested"),
    "many actions": ("reply_to((call('add', a=1, b=2) + '\\n') * 10**4)", "too long or too deeply nested"),
    "endless delegation": (
        """
        class Deeper(ABCAgent):
            def __call__(self, task):
                return Deeper("deeper", "r").run(task.instruction)
        Deeper("top", "r").run("go")
        """,
        "nested more than 16 deep",
    ),
    "a cassette line": ("main(['view', sparse('run.jsonl')])", "line 1, is damaged: it is longer than"),
    "a task file": (
        "from zteam.evaluation import evaluate; evaluate(agent(), sparse('t.csv'), 'out')",
        "larger than 256 MB",
    ),
    "a piped task": ("sys.stdin = open(sparse('task')); main(['run', 'app.py:team'])", "larger than 4 MB"),
    "a folder of documents": (
        "from zteam.actions import DocumentSearch; sparse('a.md'); DocumentSearch('.')('x')",
        "20 MB",
    ),
    "a request body": (
        """
        import asyncio
        from zteam.server import create_app
        async def receive():
            return {"type": "http.request", "body": b" " * 2**16, "more_body": True}
        async def send(message):
            print(message)
        request = {"type": "http", "method": "POST", "path": "/v1/chat/completions", "headers": []}
        asyncio.run(create_app(agent())(request, receive, send))
        """,
        "request_too_large",
    ),
    "code output": (
        """
        runner = CodeRunner(sandbox=None, memory_mb=256, logger=QUIET)
        print(runner("```python\\nwhile True: print('x' * 10**5)\\n```")[-300:])
        """,
        "it printed too much",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("case", CASES)
def test_a_quick_and_clear_refusal(case, monkeypatch):
    code, told = CASES[case]
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    done = subprocess.run([sys.executable, "-c", CAPS + textwrap.dedent(code)], capture_output=True, text=True)
    assert told in done.stdout + done.stderr


def test_the_main_path_imports_nothing_heavy_or_posix_only():
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"]))
        from zteam.cli import main
        assert not {"openai", "rich", "dbos", "sqlalchemy", "starlette", "mcp", "pytest"} & sys.modules.keys()
        assert main(["demo", "philosophers"]) == 0
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(code)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_soak_in_short():
    done = subprocess.run(
        [sys.executable, ROOT / "benchmarks/stress/soak.py", "--runs", "50"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
