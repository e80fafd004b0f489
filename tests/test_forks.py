from pathlib import Path

import pytest
from support import add, agent, call, finish, manager

from zteam import CassetteError, CassetteMismatch, ConfigError, action, cassette, fork

OLD = Path("old.jsonl")


def shop(boss_says=(), worker_says=()):
    return manager(*boss_says, team=[agent(*worker_says, actions=[add])])


@pytest.fixture
def recorded():
    with cassette(OLD, "record"):
        shop([call("worker", Task="sum"), finish("three")], [call("add", a=1, b=2), finish("3")])("go")
    return OLD.read_bytes()


def test_a_fork_inside_a_member_replays_on_its_own(recorded):
    with fork(OLD, "new.jsonl", at=3):
        result = shop([finish("drei")], [finish("III")]).run("go")
    assert [each.content for each in result.messages] == ["go", "III", "drei"]
    assert OLD.read_bytes() == recorded and "three" not in Path("new.jsonl").read_text()
    with cassette("new.jsonl"):
        assert shop().run("go") == result


def test_a_fork_at_the_first_step_replays_nothing(recorded):
    with fork(OLD, "new.jsonl", at=1):
        assert shop([finish("at once")])("go") == "at once"
    assert "add" not in Path("new.jsonl").read_text().replace("add(", "")


@pytest.mark.parametrize("step", [0, 5, -1, "2"])
def test_a_step_that_does_not_exist_is_refused(recorded, step):
    with pytest.raises(CassetteError, match="steps 1 to 4"), fork(OLD, "new.jsonl", at=step):
        pass
    assert list(Path().iterdir()) == [OLD]


def test_a_fork_never_replaces_its_source(recorded):
    with pytest.raises(ConfigError, match="another file"), fork(OLD, "./old.jsonl", at=2):
        pass


@pytest.mark.parametrize(("now", "told"), [(lambda: {"a": 1, "b": 3}, r"\+result.b: 3"), (lambda: 1 / 0, "ZeroDiv")])
def test_real_tools_must_give_what_was_recorded(now, told):
    def worker(tool, *script):
        return agent(*script, actions=[action(tool, name="look")])

    with cassette(OLD, "record"):
        worker(lambda: {"a": 1, "b": 2}, call("look"), finish("done"))("go")
    with cassette(OLD, real_tools=True):
        assert worker(lambda: {"b": 2, "a": 1})("go") == "done"
    with pytest.raises(CassetteMismatch, match=told), cassette(OLD, real_tools=True):
        worker(now)("go")
