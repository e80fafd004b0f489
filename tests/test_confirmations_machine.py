"""Confirmations as a state machine: in any order of events, only a change that was shown and confirmed runs, once."""

import itertools
import random
import re
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from starlette.testclient import TestClient
from support import QUIET, call, finish

from zteam import BaseAgent, LLMError, ManagerAgent, Session, ZteamError, action, durable
from zteam.actions import AskUser
from zteam.server import create_app
from zteam.testing import ScriptedModel

USERS = st.sampled_from(["ann", "bob"])
MESSAGES = st.sampled_from(["yes", "yes", "yes", "是", "no", "Pay my bills.", "Not that one."])
BILL = re.compile(r"bill: (B\d+)")


class Killed(BaseException):
    """Stands in for the death of the process, as far as a run in it can tell."""


class Machine(RuleBasedStateMachine):
    """A model that writes at random, and two users. Each bill has a new name, so that a repeat shows."""

    where = ""

    @initialize(seed=st.integers(0, 2**16), has_members=st.booleans())
    def start(self, seed, has_members):
        self.random, self.bills, self.has_members = random.Random(seed), itertools.count(), has_members
        # A server may still be finishing a killed run when the folder goes.
        self.folder, self.lock = tempfile.TemporaryDirectory(ignore_cleanup_errors=True), threading.Lock()
        self.runs = durable.Runs(Path(self.folder.name, "runs.sqlite")) if "runs" in self.where else None
        self.paid, self.confirmed, self.fault = [], set(), ""
        self.replies = {"ann": [], "bob": []}  # each is what to send back to answer it, and the bills that it showed
        self.restart()

    def teardown(self):
        if hasattr(self, "folder"):
            self.runs and self.runs.close()
            self.folder.cleanup()

    def fail_if(self, *faults):
        if (fault := self.fault) in faults:
            self.fault = ""
            raise LLMError("down") if fault == "model down" else Killed

    def pay(self, bill: str) -> str:
        self.fail_if("before the change")
        self.paid.append(bill)
        self.fail_if("during the change")
        return "Paid."

    def reply(self, *more):
        def write(prompt):
            self.fail_if("model down", "in the model")
            with self.lock:
                one, two = (call("pay", bill=f"B{next(self.bills)}") for _ in range(2))
                asks = call("AskUser", question="Which?")
                return self.random.choice([one, f"{one}\n{two}", f"{one}\n{one}", asks, *[finish("Done.")] * 2, *more])

        return ScriptedModel(write, repeat=True)

    @rule()
    def restart(self):
        tools = [action(self.pay, changes=True), AskUser()]
        members = [BaseAgent(name, "r", self.reply(), tools, logger=QUIET) for name in "ab"]
        both = f"{call('a', Task='Go.')}\n{call('b', Task='Go.')}"
        boss = ManagerAgent(self.reply(both, both, both), TeamAgents=members, actions=tools, logger=QUIET)
        self.agent = boss if self.has_members else members[0]
        session = (lambda request, user: self.session_of(user)) if "session" in self.where else None
        app = create_app(self.agent, context=lambda request: request.headers["x-user"], session=session, runs=self.runs)
        self.client = TestClient(app, base_url="http://127.0.0.1")

    def session_of(self, user):
        return Session(user, Path(self.folder.name, "sessions.sqlite"))

    def send(self, user, message, earlier, is_retry=False):
        """The reply, or `None` if the run failed."""
        if "http" in self.where:
            messages = [*(earlier or []), {"role": "user", "content": message}]
            headers = {"x-user": user, "x-stainless-retry-count": str(int(is_retry))}
            body = self.client.post("/v1/chat/completions", json={"messages": messages}, headers=headers).json()
            said = body.get("choices", [{}])[0].get("message")
            return said and ([*messages, said], BILL.findall(said["content"]))
        with suppress(ZteamError, Killed):
            session = self.session_of(user) if "session" in self.where else None
            result = self.agent.run(message, earlier, context=user, session=session)
            return (result if result.request or not session else None), BILL.findall(
                getattr(result.request, "text", "")
            )
        return None

    def answer(self, user, message, back=1, *, clicks=1, is_lost=False):
        """Send a message after the reply that is `back` from the user's last. Only a yes to that confirms its bills."""
        own = self.replies[user]
        earlier, shown = own[-min(back, len(own))] if own else (None, [])
        if own and earlier is None:  # a bare message to a session follows its last reply
            earlier, shown = own[-1]
        if message in ("yes", "是"):
            self.confirmed.update(shown)
        if is_lost:
            self.send(user, message, earlier)
        with ThreadPoolExecutor(clicks) as pool:
            sent = [pool.submit(self.send, user, message, earlier, is_lost) for _ in range(clicks)]
        own += filter(None, (each.result() for each in sent))

    def names_its_request(self, user):
        """Whether the user's next message says what it answers. A bare one is only as good as its timing."""
        return "http" in self.where or "session" not in self.where or (self.replies[user] or [[None]])[-1][0]

    @rule(user=USERS, message=MESSAGES)
    def message(self, user, message):
        self.answer(user, message)

    @rule(user=USERS, message=MESSAGES, back=st.integers(2, 3))
    def stale_message(self, user, message, back):
        self.answer(user, message, back)

    @rule(user=USERS, message=MESSAGES)
    def double_click(self, user, message):
        if self.replies[user] and self.names_its_request(user):
            self.answer(user, message, clicks=2)

    @rule(user=USERS, message=MESSAGES)
    def retry_after_a_lost_reply(self, user, message):
        if self.names_its_request(user):
            self.answer(user, message, is_lost=True)

    @rule(user=USERS, fault=st.sampled_from(["before the change", "during the change", "in the model", "model down"]))
    def yes_that_breaks_off(self, user, fault):
        self.fault = fault
        self.answer(user, "yes")
        self.fault = ""

    @rule()
    def yes_to_anothers_request(self):
        if self.replies["ann"] and (earlier := self.replies["ann"][-1][0]):
            self.replies["bob"] += filter(None, [self.send("bob", "yes", earlier)])

    @invariant()
    def only_confirmed_changes_ran_and_each_once(self):
        assert set(self.paid) <= self.confirmed
        assert max(Counter(self.paid).values(), default=1) == 1
        self.ever_paid.update(self.paid)


@pytest.mark.parametrize("where", ["history", "session", "http", "http session", "http runs", "http session runs"])
def test_no_order_of_events_runs_a_change_unconfirmed_or_twice(where):
    machine = type("Machine", (Machine,), {"where": where, "ever_paid": set()})
    quick = settings(
        max_examples=12,
        stateful_step_count=20,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=quick)
    assert machine.ever_paid
