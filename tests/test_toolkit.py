"""An object's methods as actions."""

import copy
import pickle
import threading
from dataclasses import dataclass
from functools import cache, cached_property, partialmethod, wraps
from typing import Annotated

import pytest
from pydantic import BaseModel, PrivateAttr, field_validator
from support import add, agent, call, finish, last_observation

from zteam import BaseAction, ConfigError, Context, Seen, Session, action, cassette, toolkit


@dataclass
class Reader:
    name: str


class Building:
    def hours(self) -> str:
        """When it is open."""
        return "nine to five"


class Library(Building):
    fee = 2

    class Shelf:
        pass

    def __init__(self):
        self.renewed, self.printer = [], print

    async def loans(self, reader: Context[Reader]) -> str:
        return f"{reader.name} has L4821"

    @action(changes=True)
    def renew(self, loan_id: Annotated[str, Seen]) -> str:
        """Renew a loan."""
        self.renewed.append(loan_id)
        return "renewed"

    @staticmethod
    def double(number: int) -> int:
        return 2 * number

    @classmethod
    def daily_fee(cls) -> int:
        return cls.fee

    @property
    def costly(self):
        raise AssertionError("a property was evaluated")

    @cached_property
    def also_costly(self):
        raise AssertionError("a cached property was evaluated")

    def _private(self):
        return "secret"


def by_name(obj):
    return {each.action_name: each for each in toolkit(obj)}


def test_public_methods_are_offered_in_order():
    tools = by_name(Library())
    assert list(tools) == ["hours", "loans", "renew", "double", "daily_fee"]
    assert (tools["hours"].action_desc, tools["double"](4), tools["daily_fee"]()) == ("When it is open.", 8, 2)
    assert [each.changes for each in tools.values()] == [None, None, True, None, None]


@pytest.mark.parametrize("listed", [lambda kit: kit, lambda kit: [*kit, add], lambda kit: [kit, add, tuple(kit)]])
def test_each_way_of_listing_them_works(listed):
    worker = agent(call("double", number="21"), finish("ok"), actions=listed(toolkit(Library())))
    worker("Go.")
    assert last_observation(worker).startswith("Observation: 42")


def test_they_take_a_context_wait_for_a_yes_and_replay():
    def talk(library):
        script = call("renew", loan_id="L4821"), call("loans"), call("renew", loan_id="L4821"), finish("Done.")
        worker, options = agent(*script, actions=toolkit(library)), {"context": Reader("r1")}
        options["session"] = Session("chat", "chats.sqlite")
        assert worker.run("Renew my loan.", **options).stop_reason == "waiting" and not library.renewed
        return worker.run("yes", **options), worker.llm.prompts

    live, idle = Library(), Library()
    with cassette("run.jsonl", mode="record"):
        recorded, prompts = talk(live)
    with cassette("run.jsonl", mode="replay"):
        replayed, _ = talk(idle)
    assert "Do not guess" in prompts[1] and "r1 has L4821" in prompts[2] and '"reader"' not in prompts[0]
    assert (live.renewed, idle.renewed) == (["L4821"], []) and replayed.changes == recorded.changes
    assert [each.status for each in recorded.changes] == ["refused", "done"]


def logged(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return f"logged {function(*args, **kwargs)}"

    return wrapper


def test_declarations_survive_other_decorators():
    class Till:
        @staticmethod
        @action(changes=True)
        def outer_static(n: int):
            return n

        @action(changes=True)
        @staticmethod
        def inner_static(n: int):
            return n

        @classmethod
        @action(changes=True)
        def of_the_class(cls, n: int):
            return n

        @logged
        @action(changes=True)
        def wrapped(self, n: int):
            return n

        @action(changes=True, name="renamed")
        def odd_self(this, n: int):
            return n

        @cache  # noqa: B019
        def cached(self, n: int):
            return n

        def _times(self, factor: int, n: int):
            return factor * n

        tripled = partialmethod(_times, 3)

    tools = by_name(Till())
    assert [each(n=2) for each in tools.values()] == [2, 2, 2, "logged 2", 2, 2, 6]
    assert [each.changes for each in tools.values()] == [True] * 5 + [None] * 2 and "renamed" in tools
    assert all(list(each.params_doc) == ["n"] for each in tools.values())


def test_an_override_of_a_change_still_asks_and_one_may_be_hidden():
    class Branch(Library):
        hours = None
        plus = add

        def renew(self, loan_id: str) -> str:
            return f"branch {super().renew(loan_id)}"

    tools = by_name(Branch())
    assert tools["renew"].changes is True and tools["renew"]("L1") == "branch renewed" and "hours" not in tools
    assert tools["plus"](a=1, b=2) == 3


def test_a_frameworks_methods_are_left_out():
    class Shop(BaseModel):
        model_config = {"ignored_types": (BaseAction,)}
        name: str = "corner"
        _sold: list = PrivateAttr(default_factory=list)

        @field_validator("name")
        @classmethod
        def tidy(cls, name):
            return name.strip()

        def sign(self) -> str:
            return self.name

        @action(changes=True)
        def sell(self) -> str:
            return self.name

    class Poller(threading.Thread, dict):
        __hash__ = object.__hash__

        def latest(self) -> int:
            return 1

    assert list(by_name(Shop())) == ["sign", "sell"] and by_name(Shop())["sell"]() == "corner"
    assert list(by_name(Poller())) == ["latest"]


def test_what_has_nothing_to_offer_is_refused():
    with pytest.raises(ConfigError, match=r"toolkit\(Library\(\)\)"):
        toolkit(Library)
    for empty in (Reader("r1"), None, "text", [add], add, logged, pytest, agent()):
        with pytest.raises(ConfigError, match="no public methods"):
            toolkit(empty)
    for actions in (Library(), [Library()]):
        with pytest.raises(ConfigError, match=r"toolkit\(obj\)"):
            agent(actions=actions)
    with pytest.raises(ConfigError, match="2 members or actions named 'hours'"):
        agent(actions=[toolkit(Library()), toolkit(Building())])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_has_an_object_of_its_own(clone):
    library = Library()
    copied, tools = clone((library, by_name(library)))
    tools["renew"]("L1")
    assert (library.renewed, copied.renewed, tools["renew"].changes) == ([], ["L1"], True)
