"""The caller's own data for a run."""

import asyncio
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr
from support import agent, call, finish, last_observation, manager, team

from zteam import ConfigError, Context, DurableError, Retry, action, cassette, durable, modes


@dataclass
class User:
    name: str
    db: object = None


@action
def whoami(user: Context[User]) -> str:
    """Say who asks."""
    return f"{type(user).__name__} {user.name}"


def echo(prompt):
    seen = prompt.rpartition("\n\nObservation: ")
    return finish(seen[2].partition("\n")[0]) if seen[1] else call("whoami")


def clerk(name="worker", **options):
    return agent(echo, name=name, repeat=True, **{"actions": [whoami], **options})


def test_it_reaches_tools_in_every_way_of_running_and_in_parallel_members():
    both, user = team([clerk("a"), clerk("b")], modes.parallel()), User("u1")
    results = both.run("Who?", context=user), asyncio.run(both.arun("Who?", context=user))
    for result in (*results, list(both.stream("Who?", context=user))[-1]):
        assert result.answer == "a: User u1\n\nb: User u1"


def test_the_model_neither_sees_nor_sets_it():
    @action
    def open_one(user: "Context[Undefined]", **more: str) -> str:  # noqa: F821
        return user.name

    for tool in (whoami, open_one):
        worker = agent(call(tool.action_name, user={"name": "root"}), finish("x"), actions=[tool])
        worker.run("Who?", context=User("u1"))
        assert "user" not in worker.llm.prompts[0] and "u1" not in worker.llm.prompts[1]
        assert 'no parameter "user"' in last_observation(worker)


def test_instructions_checks_and_approval_rules_get_it():
    asked, seen = [], []

    @action(approve=asked.append, approve_if=lambda call, user: call.arguments["amount"] > user.db)
    def pay(amount: float) -> str:
        return "Paid."

    def check(call, turn):
        seen.append(turn.context)
        if call.arguments.get("amount") == 1:
            raise Retry("No.")

    script = [call("pay", amount=amount) for amount in (1, "50", 51)]
    worker = agent(*script, finish("x"), actions=[pay], checks=[check], instruction=lambda user: f"For {user.name}.")
    worker.run("Pay.", context=User("u1", 50))
    assert seen == [User("u1", 50)] * 4 and len(asked) == 1 and "51" in asked[0]
    assert all("For u1." in each for each in worker.llm.prompts)


@pytest.mark.parametrize("options", [{}, {"actions": [], "instruction": lambda user: user.name}])
def test_a_missing_context_is_the_programs_error_even_in_a_member(options):
    with pytest.raises(ConfigError, match="context="):
        manager(call("worker", Task="Who?"), finish("x"), team=[clerk(**options)]).run("Who?")


def test_each_users_run_replays_for_that_user_only_and_the_context_is_not_stored():
    with cassette("run.jsonl", "record"):
        for name in ("u1", "u2"):
            clerk().run("Who?", context=User(name, sqlite3.connect(":memory:")))
        agent(finish("x")).run("Hi.", context={"password": "hunter-2-secret"})
    assert "hunter" not in Path("run.jsonl").read_text()
    with cassette("run.jsonl"):
        assert [clerk().run("Who?", context=User(name)).answer for name in ("u2", "u1")] == ["User u2", "User u1"]
        with pytest.raises(Exception, match="another context"):
            clerk().run("Who?", context=User("u3"))


def test_a_parked_run_resumes_as_its_own_user_whatever_its_rules_say_by_then(db):
    day = ["Monday"]
    gated = action(whoami.__wrapped__, approve_if=lambda call, user: day == ["Monday"])

    def build():
        return clerk(actions=[gated], instruction=lambda user: f"It is {day[0]}.")

    with durable.Runs(db) as runs:
        assert runs.run(build(), "Who?", id="r", context=User("u1")).stop_reason == "waiting"
        day[0] = "Tuesday"
        assert runs.run(build(), "Who?", id="r").stop_reason == "waiting"
        runs.approve("r")
        with pytest.raises(DurableError, match="another context"):
            runs.run(build(), "Who?", id="r", context=User("approver"))
        assert runs.run(build(), "Who?", id="r").answer == "User u1"
        assert runs.get("r").context == {"name": "u1", "db": None}
        runs.export("r", "run.jsonl")
    with cassette("run.jsonl"):
        assert build().run("Who?", context=User("u1")).answer == "User u1"


def test_context_type_names_it_where_no_tool_does():
    worker = agent(finish("x"), instruction=lambda user: user.name, context_type=User)
    assert durable.run(worker, "Hi.", id="r", context=User("u1")).completed


class Login(BaseModel):
    password: SecretStr


@pytest.mark.parametrize(
    ("context", "kind"), [(User("u", object()), User), (User("u"), None), (Login(password="x"), Login), ("u", User)]
)
def test_one_that_would_not_come_back_the_same_is_refused_at_the_start(context, kind):
    with durable.Runs() as runs:
        with pytest.raises(ConfigError, match="context"):
            runs.run(agent(context_type=kind), "Hi.", id="r", context=context)
        assert list(runs.all()) == []
