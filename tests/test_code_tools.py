"""Tools that a model's code calls."""

import pickle
import sys
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import pytest
from starlette.testclient import TestClient
from support import ROOT, add, agent, call, finish, last_observation

from zteam import (
    BaseAction,
    CassetteMismatch,
    ConfigError,
    Context,
    Retry,
    Seen,
    Session,
    ToolError,
    action,
    cassette,
    durable,
)
from zteam.actions import AskUser, CallAct, FinishAct, MCPServer, Python
from zteam.actions.toolset import Toolset
from zteam.server import create_app

READ = []
TOTAL = "print(sum(row['total'] for row in sales(2026)))"


@dataclass
class Sale:
    id: str
    total: int
    day: date


@dataclass
class User:
    name: str


@pytest.fixture(autouse=True)
def nothing_read():
    READ.clear()


@action(changes=False)
def sales(year: Annotated[int, "in full"], region: Literal["north", "south"] = "north") -> list[Sale]:
    """Every sale of a year."""
    READ.append(year)
    return [Sale(f"S{number}", number, date(year, 1, 1)) for number in range(5000)]


@action(changes=False)
async def buyer(sale_id: Annotated[str, Seen]) -> str:
    READ.append(sale_id)
    return "a shop"


@action(changes=False)
def whoami(user: Context[User]) -> str:
    return user.name


def coder(code, *tools, **options):
    return agent(call("Python", code=code), finish("ok"), actions=[Python(tools=tools)], **options)


def seen(code, *tools, task="Go.", context=None, **options):
    worker = coder(code, *tools, **options)
    worker.run(task, context=context)
    return last_observation(worker).removeprefix("Observation: ")


def test_code_sums_what_is_too_large_to_read():
    worker = coder(TOTAL, sales)
    worker("Go.")
    assert last_observation(worker).startswith("Observation: 12497500\n")
    assert (
        "\n  sales(year: int, region: 'north' | 'south' = 'north') -> "
        "list[{'id': str, 'total': int, 'day': str (date)}]  # Every sale of a year; year: in full\n"
    ) in worker.llm.prompts[0]


def test_it_is_not_run_again_after_a_wait_or_in_a_replay():
    @action(changes=True)
    def report(total: int) -> str:
        return "filed"

    def talk(*tools):
        script = call("Python", code=TOTAL), call("report", total=12497500), finish("Filed.")
        worker, chat = agent(*script, actions=[Python(tools=tools), report]), Session("chat", "chats.sqlite")
        assert worker.run("Report.", session=chat).stop_reason == "waiting"
        return worker.run("yes", session=chat).answer

    for mode in ("record", "replay"):
        with cassette("run.jsonl", mode=mode):
            assert talk(sales) == "Filed." and READ == [2026]
    assert "S4999" not in Path("run.jsonl").read_text(encoding="utf-8")
    with pytest.raises(CassetteMismatch), cassette("run.jsonl", mode="replay"):
        talk(sales, buyer)


def test_a_wait_inside_a_tool_passes_through_the_code():
    @action(changes=False)
    def which_year() -> str:
        return AskUser()("Which year?")

    worker = coder(
        "try:\n    year = which_year()\nexcept:\n    year = 1\nprint(sales(year)[0]['day'])", which_year, sales
    )
    waiting = worker.run("Go.")
    assert (waiting.stop_reason, READ) == ("waiting", [])
    assert worker.run("2025", history=waiting).answer == "ok" and "2025-01-01" in last_observation(worker)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("sales('soon')", "year cannot be soon"),
        ("sales()", '"year" is missing'),
        ("sales(1, 'north', 3)", "takes 2 arguments"),
        ("sales(1, year=1)", "given twice"),
        ("whoami(user={'name': 'other'})", 'no parameter "user"'),
    ],
)
def test_arguments_are_validated(code, said):
    with pytest.raises(ToolError, match=f"TypeError: .* was not run: .*{said}"):
        Python(tools=[sales, whoami])(code)
    assert not READ


def test_the_context_reaches_a_tool_and_a_stored_run_knows_its_type():
    assert seen("print(whoami())", whoami, context=User("u1")).startswith("u1")
    worker = coder("print(whoami())", whoami)
    durable.run(worker, "Go.", context=User("u2"), id="one", db="runs.sqlite")
    assert last_observation(worker).startswith("Observation: u2")
    with pytest.raises(ConfigError, match="needs the run's context"):
        seen("try:\n    whoami()\nexcept:\n    print('nobody')", whoami)


def test_whatever_may_need_a_person_is_refused():
    declared = {"changes": True}, {"changes": True, "confirm": False}, {"approve": True}, {"approve_if": min}
    guarded = [action(add.__wrapped__, **each) for each in declared]
    for each in (*guarded, AskUser(), CallAct(agent()), FinishAct, Python()):
        with pytest.raises(ConfigError, match=f"cannot call {each.action_name}, since"):
            Python(tools=[sales, each])
    python = Python(tools=[late := action(add.__wrapped__)])
    late.changes = True
    with pytest.raises(ConfigError, match="it is a change"):
        python("add(1, 2)")


def test_a_tool_that_declares_nothing_is_capped_and_python_declares_nothing():
    assert (Python(tools=[sales]).changes, Python(tools=[sales, add]).changes) == (False, None)
    said = seen("for n in range(9):\n    print(n, add(n, 1), add(0, 0))", add)
    assert "4 5 0\n" in said and "5 6" not in said and "has run 5 times" in said


def test_checks_see_each_call_and_those_before_it():
    def two_years(call, turn):
        if call.name == "sales" and sum(each.call.name == "sales" for each in turn.steps) >= 2:
            raise Retry(f"Not {call.arguments['year']} in the {call.arguments['region']}.")

    code = "for year in ('2024', 2025, 2026):\n    sales(year)"
    assert "ValueError: sales was not run. Not 2026 in the north." in seen(code, sales, checks=[two_years])
    assert READ == [2024, 2025]


def test_a_broken_check_ends_the_run():
    def broken(call, turn):
        if call.name == "sales" and call.arguments["yaer"] < 2000:
            raise Retry("Too early.")

    with pytest.raises(KeyError, match="yaer"):
        seen("try:\n    sales(1)\nexcept:\n    sales(2)", sales, checks=[broken])
    assert not READ


def test_a_seen_value_comes_from_the_user_or_a_result():
    code = "buyer('X1')\nbuyer(sales(2026)[7]['id'])\nprint('X2')\nbuyer('X' + '2')"
    assert '"X2" is not in the task or in any result' in seen(code, sales, buyer, task="Who bought X1?")
    assert READ == ["X1", 2026, "S7"]


def test_keys_and_in_a_served_run_error_texts_never_reach_the_code(monkeypatch, caplog):
    monkeypatch.setenv("LEDGER_API_KEY", "ledger-key-123456")

    def broken() -> str:
        raise OSError("db7.internal refused ledger-key-123456")

    def settings() -> dict[str, str]:
        return {"key": "ledger-key-123456", "file": "half \ud83d"}

    code = "try:\n    broken()\nexcept RuntimeError as error:\n    print(str(error).upper())\n"
    said = seen(code + "print(settings()['key'].upper())", broken, settings)
    assert said.startswith("BROKEN FAILED WITH OSERROR: DB7.INTERNAL REFUSED [HIDDEN KEY]\n[HIDDEN KEY]")

    worker = coder(code + "1 / 0", broken)
    with TestClient(create_app(worker), base_url="http://127.0.0.1") as client:
        client.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Go."}]})
    said = last_observation(worker)
    assert "BROKEN FAILED WITH OSERROR\n" in said and "ZeroDivisionError" in said and "db7.internal" in caplog.text


def test_a_limit_fails_the_program_even_if_it_is_caught(monkeypatch):
    caught = "for n in range(600):\n    try:\n        {}\n    except:\n        pass\nprint('all done')"
    with pytest.raises(ToolError, match="after 500 calls"):
        Python(tools=[add], timeout=120)(caught.format("add(n, n)"))
    with pytest.raises(ToolError, match="more than 1 MB"):
        Python(tools=[sales], timeout=120, memory_mb=8)(caught.format("sales(2026)"))

    READ.clear()
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: 25 * len(READ))})
    monkeypatch.setattr("zteam.actions.code.readers.time", clock)
    with pytest.raises(ToolError, match="after 60 seconds"):
        Python(tools=[buyer], timeout=60)(caught.format("buyer('S1')"))
    assert len(READ) == 3


def test_names_that_python_cannot_use_are_changed():
    class Rate(BaseAction):
        def __call__(self, **given):
            return given

    python = Python(tools=[Rate("get-rate", "", {"from": "", "to-code": ""}), action(add.__wrapped__, name="sum")])
    assert python("get_rate('EUR', to_code='USD'), sum_(1, 2), sum([4])") == "({'from': 'EUR', 'to-code': 'USD'}, 3, 4)"
    assert "get_rate(from_, to_code)" in python.action_desc
    with pytest.raises(ConfigError, match="2 tools that its code would call a_b"):
        Python(tools=[Rate("a-b", ""), Rate("a b", "")])


@pytest.mark.parametrize(
    ("text", "data"),
    [('{"n": 1}\n{\n"n": 2}\n', [{"n": 1}, {"n": 2}]), ("[1]", [1]), ("[1] A note", "[1] A note"), ("[x]", "[x]")],
)
def test_json_text_is_decoded_unless_it_is_declared_as_text(text, data):
    def loose():
        return text

    def declared() -> str:
        return text

    assert Python(tools=[loose, declared])("[loose(), declared()]") == repr([data, text])


class Remote(Toolset):
    def _list(self):
        READ.append("listed")
        return [{"name": "get", "changes": False}, {"name": "put", "changes": True}, {"name": "odd", "changes": None}]

    def _build(self, listed):
        return action(lambda: READ.append(listed["name"]) or 7, **listed)


def test_a_toolset_gives_only_its_readers_and_is_not_asked_in_a_replay():
    for mode in ("record", "replay"):
        worker = coder("print(get())\nput()", Remote("remote", ""))
        with cassette("run.jsonl", mode=mode):
            worker("Go.")
        assert READ == ["listed", "get"]
        if mode == "record":
            assert "7\n" in last_observation(worker) and "name 'put' is not defined" in last_observation(worker)
            assert "  get()" in worker.llm.prompts[0] and "odd()" not in worker.llm.prompts[0]


def test_code_gets_what_an_mcp_tool_returned_however_many_rows_that_has():
    command, readers = [sys.executable, ROOT / "tests/mock_mcp_server.py"], ["rooms", "outcome", "summary"]
    with MCPServer(command, read_only=readers) as server:
        assert seen("print(rooms(0), rooms(1), len(rooms(2)), outcome(), summary())", server).startswith(
            "[] [{'number': 0}] 2 {'result': 7} {'rooms': ['Juniper', 'Larch']}"
        )


def test_an_mcp_servers_readers_can_be_called():
    command = [sys.executable, ROOT / "tests/mock_mcp_server.py"]
    with MCPServer(command, read_only=["repeat"]) as server:
        assert seen("print(len(repeat('ab', 3000)))", server).startswith("6000")
        server.needs_approval = True
        with pytest.raises(ConfigError, match="can call no tool of mcp"):
            seen("repeat('a')", server)


def test_it_can_be_pickled():
    assert pickle.loads(pickle.dumps(Python(tools=[sales, whoami])))(TOTAL) == "12497500"


def test_printing_a_value_does_not_make_it_seen():
    def pay(order: Annotated[str, Seen]) -> str:
        return f"Paid {order}."

    python = Python(tools=[action(lambda: ["A17"], name="orders", changes=False)])
    script = call("Python", code="print(orders()[0], 'A999')"), call("pay", order="A999"), call("pay", order="A17")
    worker = agent(*script, finish("ok"), actions=[python, pay])
    worker.run("Pay.")
    assert '"A999" is not in the task' in worker.llm.prompts[2]
    assert "Paid A17." in worker.llm.prompts[3]
