"""These run real code, in the real sandbox where there is one."""

import asyncio
import datetime
import os
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from starlette.testclient import TestClient
from support import QUIET, ScriptedModel, agent, call, chat, eventually, finish, speakers, team

from zteam import CodeRunner, ConfigError, cassette, modes, until
from zteam.actions import Calculator, Python
from zteam.actions.code.fences import find_blocks
from zteam.actions.code.processes import Limits
from zteam.actions.code.sandboxes import Sandbox, _bubblewrap
from zteam.actions.python import PythonError
from zteam.server import create_app


def has_sandbox():
    try:
        return bool(_bubblewrap())
    except ConfigError:
        return False


sandboxed = pytest.mark.skipif(not (os.environ.get("REQUIRE_PROGRAMS") or has_sandbox()), reason="no bubblewrap")
DONE = until.text_mention("TERMINATE")


def python(code):
    return f"```python\n{code}\n```"


def runner(**options):
    return CodeRunner("runner", work_dir="work", logger=QUIET, **options)


def sleepers(seconds):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", seconds]]


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("Try:```Python\r\nprint(1)\r\n```\nthen\n~~~bash\nls\n~~~", [("python", "print(1)\n"), ("sh", "ls\n")]),
        ("1. Run\n   ```py\n   if 1:\n       pass\n   ```TERMINATE", [("python", "if 1:\n    pass\n")]),
        ("```dockerfile\nRUN rm x\n```\n```text\nrm x\n```\n```\nrm x\n```", []),
        ("````markdown\n```python\nprint(1)\n```\n````", []),
        ("```python\nos.remove('/data/ol", []),
    ],
)
def test_only_closed_fences_of_allowed_languages_run(message, found):
    assert [(each.language, each.code) for each in find_blocks(message)] == found


@sandboxed
def test_the_reply_has_the_exit_code_the_output_and_the_files():
    code = python("# filename: src/make.py\nopen('图.txt', 'w').write('x'); print('你好')")
    result = runner().run(f"{code}\n```sh\ncat 图.txt; exit 3\n```\n{python('print(99)')}")
    assert result.answer == "Exit code 3 (failed)\nOutput:\n你好\nx\nFiles made: 图.txt"
    assert result.metadata == {"exit_code": 3, "files": ["图.txt"]}
    assert Path("work/src/make.py").exists()


@sandboxed
@pytest.mark.parametrize(
    "name", ["../escape.py", "link/escape.py", "{outside}/escape.py", "C:\\escape.py", ".packages/x.py"]
)
def test_a_filename_stays_inside_the_work_folder(name):
    runner()(f"```sh\nln -s {Path.cwd()} link\n```")
    assert "outside the work folder" in runner()(python(f"# filename: {name.format(outside=Path.cwd())}\nprint(1)"))
    assert not Path("escape.py").exists()


@sandboxed
def test_the_sandbox_has_no_keys_and_writes_only_to_its_folder(monkeypatch):
    monkeypatch.setenv("ANY_SETTING", "hunter-two")
    Path("work").mkdir()
    for place in ("private.txt", "work/.env"):
        Path(place).write_text("hunter-two")
    places = [Path.cwd() / "made.txt", Path(sys.prefix) / "made.txt", Path("/made.txt")]
    script = f"env; cat /proc/*/environ .env {Path.cwd()}/private.txt; touch {' '.join(map(str, places))} inside.txt"
    reply = runner(max_output=50_000)(f"```sh\n{script}\n```")
    assert ("hunter-two" in reply, "Files made: inside.txt" in reply) == (False, True)
    assert not any(each.exists() for each in places)


@sandboxed
def test_the_work_folder_does_not_hide_a_python_that_lives_under_its_usual_path(monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/work/project/.venv")
    command, _ = Sandbox("bubblewrap", Path("work"), False, Limits(1, 64, 1, 100)).command("python", "a.py")
    assert not Path(sys.prefix).is_relative_to(command[command.index("--chdir") + 1])


@sandboxed
@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_an_explicit_choice(server, network):
    code = f"import socket; socket.create_connection(('127.0.0.1', {server.server_port}))"
    assert ("Exit code 0" in runner(network=network)(python(code))) == network


@sandboxed
@pytest.mark.parametrize(
    ("code", "options", "told"),
    [
        ("input()", {}, "EOFError"),
        ("print('so far')\nwhile True: pass", {"timeout": 3}, "so far\n\n[Stopped: it timed out"),
        ("bytearray(900 * 2**20)", {"memory_mb": 200}, "MemoryError"),
        ("while True: print('x' * 99999)", {}, "printed too much"),
    ],
)
def test_limits(code, options, told):
    reply = runner(**options)(python(code))
    assert ("(failed)" in reply, told in reply, len(reply) < 5000) == (True, True, True)


@sandboxed
def test_too_many_processes_are_stopped():
    code = "import subprocess\nfor each in [subprocess.Popen(['sleep', '71']) for _ in range(40)]: each.wait()"
    reply = runner(max_processes=16)(python(code))
    assert "more than 16 processes" in reply or "BlockingIOError" in reply
    eventually(lambda: not sleepers("71"))


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize("sandbox", [pytest.param("bubblewrap", marks=sandboxed), None, ["env"]])
def test_a_timeout_kills_the_whole_group(sandbox):
    assert "timed out" in runner(sandbox=sandbox, timeout=1)("```sh\nsleep 72 & setsid sleep 72 & wait\n```")
    eventually(lambda: not sleepers("72"))


@sandboxed
def test_cancelling_kills_the_code():
    async def cancel():
        task = asyncio.create_task(runner().arun("```sh\nsleep 73\n```"))
        await asyncio.to_thread(eventually, lambda: sleepers("73"))
        task.cancel()

    asyncio.run(cancel())
    eventually(lambda: not sleepers("73"))


def test_without_bubblewrap_nothing_runs_and_the_choices_are_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    code = python("open('ran', 'w')")
    with pytest.raises(ConfigError, match=r"docker.*sandbox=None"):
        team([chat("coder", code), runner()], modes.round_robin()).run("go")
    assert not Path("work/ran").exists()
    assert "Files made: ran" in runner(sandbox=None)(code)


@sandboxed
@pytest.mark.parametrize("first", ["", "```sh\npip install -q tiny-dep psutil && echo ready  # first\n```\n"])
def test_only_an_allowed_package_is_installed_and_only_into_the_work_folder(first, monkeypatch):
    with zipfile.ZipFile("tiny_dep-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny_dep.py", "VALUE = 4242")
        wheel.writestr("tiny_dep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny-dep\nVersion: 1\n")
        wheel.writestr("tiny_dep-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny_dep-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path.cwd()))
    message = first + python("import tiny_dep; print(tiny_dep.VALUE)")
    assert "may not be installed" in runner(allow_packages=["other"])(message)
    assert "4242" in runner(allow_packages=["tiny-dep==1"])(message)
    assert Path("work/.packages/tiny_dep.py").exists()


def test_a_failure_shows_the_models_own_lines_and_the_columns_that_it_guessed_at():
    Path("work").mkdir()
    Path("work/t.csv").write_text("date,price\n1,2")
    reply = runner(sandbox=None)(python("# filename: a.py\nimport json\njson.load(open('t.csv'))"))
    assert [line for line in reply.splitlines() if "File " in line] == ['  File "a.py", line 3, in <module>']
    assert ("JSONDecodeError" in reply, "t.csv is: date,price" in reply) == (True, True)


def coding_team(*replies, **options):
    return team([chat("coder", *replies), runner(sandbox=None, **options)], modes.round_robin(), until=DONE)


def test_code_that_comes_with_the_stop_phrase_runs_first_even_out_of_turn():
    members = [chat("coder", python("print(6 * 7)") + "\nTERMINATE"), chat("other"), runner(sandbox=None)]
    result = team(members, modes.round_robin(), until=DONE).run("go")
    assert (speakers(result), result.answer.endswith("42")) == (["coder", "runner"], True)


def test_a_stop_phrase_does_not_count_beside_failing_code_or_in_output():
    replies = [python("1 / 0") + "\nTERMINATE", python("print('TERMI' + 'NATE')"), "Done. TERMINATE"]
    result = coding_team(*replies).run("go")
    assert (len(speakers(result)), result.answer) == (5, "Done.")


@pytest.mark.parametrize("fence", ["```python", "~~~sh", "````py"])
def test_a_stop_phrase_in_an_unclosed_block_is_no_success(fence):
    reply = f"Fixed:\n{fence}\nprint(1)\nTERMINATE"
    result = coding_team(reply).run("go")
    assert (result.completed, result.stop_reason) == (False, "code_failed")
    assert team([chat("coder", reply)], modes.round_robin(), until=DONE).run("go").completed


def test_failed_code_is_no_answer():
    failing = python("1 / 0")
    assert coding_team(failing, "TERMINATE").run("go").answer is None
    result = team([chat("coder", failing), runner(sandbox=None)], modes.sequential()).run("go")
    assert (result.answer, result.stop_reason) == (None, "code_failed")


def test_a_stop_phrase_in_code_or_in_a_nested_teams_output_does_not_count():
    inner = team([runner(sandbox=None)], modes.parallel(), name="inner")
    members = [chat("coder", python("print('TERMINATE')"), "Now. TERMINATE"), inner]
    assert team(members, modes.round_robin(), until=DONE).run("go").answer == "Now."


def test_a_summary_that_quotes_the_code_does_not_run_it_again():
    code = python("open('log', 'a').write('x')")
    coding_team(code, f"I ran:\n{code}\nTERMINATE").run("go")
    assert Path("work/log").read_text() == "x"


def test_a_filename_does_not_overwrite_data():
    Path("work").mkdir()
    Path("work/data.csv").write_text("precious")
    assert "not a script" in runner(sandbox=None)(python("# filename: data.csv\npass"))
    assert Path("work/data.csv").read_text() == "precious"


def test_a_person_reviews_each_run():
    person = ScriptedModel("use b", "", "")
    result = coding_team(
        python("open('a', 'w')"), python("open('b', 'w')"), "ok TERMINATE", review="always", ask=person.run
    ).run("go")
    assert (result.answer, Path("work/a").exists(), Path("work/b").exists()) == ("ok", False, True)
    assert "use b" in result.messages[2].content


def test_a_person_reviews_only_the_end():
    person = ScriptedModel("again, please", "")
    result = coding_team(python("pass"), "first TERMINATE", "second TERMINATE", review="end", ask=person.run).run("go")
    assert (result.answer, speakers(result)) == ("second", ["coder", "runner", "coder", "reviewer", "coder"])


def test_the_coder_knows_the_date_and_yesterdays_cassette_replays_with_its_files():
    coders = coding_team(python("open('plot.png', 'wb').write(bytes(range(256)))"), "ok TERMINATE")
    with cassette("run.jsonl", "record"):
        recorded = coders.run("go")
    today = datetime.date.today().isoformat()
    assert today in coders.members[0].llm.prompts[0]
    Path("run.jsonl").write_text(Path("run.jsonl").read_text().replace(today, "2001-01-01"))
    Path("work/plot.png").unlink()
    with cassette("run.jsonl"):
        assert coding_team().run("go") == recorded
    assert Path("work/plot.png").read_bytes() == bytes(range(256))


def test_the_python_action_is_stateless():
    action = Python()
    assert action("import math\nx = 42\nprint('root')\nround(math.sqrt(x), 2)") == "root\n6.48"
    with pytest.raises(PythonError, match=r"line 1(.|\n)*NameError"):
        action("x")


@pytest.mark.parametrize("code", ["while True: pass", "'x' * 10**10", "open(__file__).read()", "import socket", "def"])
def test_the_python_action_is_contained(code):
    with pytest.raises(PythonError):
        Python(timeout=0.3)(code)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("$100,000 * (1 + 15%) ^ 5", "201135.71875"),
        ("（3＋4）×2 =", "14"),
        ("0.1 + 0.2", "0.3"),
        ("max(1,200, 7) + 7 % 4", "1203"),
        ("round(100,000 * 1.15**5, 2)", "201135.72"),
        ("math.sqrt(16) + sum([1, 2])", "7"),
    ],
)
def test_the_calculator(expression, value):
    assert Calculator()(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9**9",
        "2**3999 * 2**3999",
        "__import__('os')",
        "'a' * 9",
        "(" * 400,
        "-" * 999,
        "1+" * 999,
        "(-8)**0.5",
        "x",
        "max(1,200)",
        "log(1000,100)",
        "",
    ],
)
def test_the_calculator_refuses(expression):
    with pytest.raises(ValueError, match=r"\w"):
        Calculator()(expression)


def test_the_python_action_without_its_extra_ends_the_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    with pytest.raises(ConfigError, match="needs an extra"):
        agent(call("Python", code="1"), finish("a guess"), actions=[Python()])("go")


def test_each_user_of_a_server_has_a_copy_of_the_work_folder():
    Path("work").mkdir()
    Path("work/notes.txt").write_text("start")
    app = create_app(runner(sandbox=None), context=lambda request: request.headers["x-user"])

    def add(user):
        code = python(
            f"print('{user}', file=open('notes.txt', 'a'), end='', flush=True); print(open('notes.txt').read())"
        )
        request = {"messages": [{"role": "user", "content": code}]}
        return TestClient(app).post("http://127.0.0.1/v1/chat/completions", json=request, headers={"x-user": user}).text

    assert [note in add(user) for user, note in [("A", "startA"), ("B", "startB"), ("A", "startAA")]] == [True] * 3
    assert Path("work/notes.txt").read_text() == "start"
