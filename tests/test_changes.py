"""What a run reports of its changes comes from what ran, wherever it is read."""

import io
import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient
from support import QUIET, ROOT, agent, call, chat, eventually, finish, manager, team

from zteam import (
    ABCAgent,
    BaseAgent,
    Budget,
    Call,
    Change,
    DurableError,
    Fallback,
    LLMError,
    Retry,
    Session,
    action,
    cassette,
    durable,
    modes,
    until,
)
from zteam.actions import CallAct
from zteam.cli import main, targets
from zteam.server import create_app
from zteam.sessions import store
from zteam.testing import ScriptedModel

PAY, OTHER, DONE, ASK = (
    call("pay", bill="A17"),
    call("pay", bill="B08"),
    finish("It is paid."),
    call("worker", Task="Pay A17."),
)
CHANGED, NOTHING = '[zteam] Changed: pay(bill="A17")', "[zteam] Nothing was changed."


def payer(then=lambda: "Receipt R7.", **options):
    paid = []
    return action(lambda bill: (paid.append(bill), then())[1], name="pay", changes=True, confirm=False, **options), paid


def raising(error):
    def work():
        raise error

    return work


def summary(changes):
    return [(each.call.arguments["bill"], each.status) for each in changes]


def pays_then_answers(prompt):
    return DONE if "Observation: " in prompt.rpartition("\n\nTask: ")[2] else PAY


def test_a_change_is_listed_with_its_call_and_result_and_a_reader_is_not():
    look = action(lambda: "A17", name="look", changes=False)
    result = agent(call("look"), PAY, DONE, actions=[payer()[0], look]).run("Pay it.")
    assert result.changes == [Change(Call("pay", {"bill": "A17"}), "Receipt R7.", "done")]
    assert (result.answer, result.account) == ("It is paid.", CHANGED)


@pytest.mark.parametrize(
    ("error", "status", "times", "account"),
    [
        (Retry("No funds."), "failed", 3, f'[zteam] Failed: pay(bill="A17")\n{NOTHING}'),
        (KeyError("receipt"), "unknown", 1, '[zteam] May or may not have happened: pay(bill="A17")'),
    ],
)
def test_only_a_change_that_surely_failed_may_be_tried_again(error, status, times, account):
    pay, paid = payer(raising(error))
    worker = agent(PAY, PAY, PAY, DONE, actions=[pay], side=lambda prompt: "again")
    with cassette("run.jsonl", "record"):
        result = worker.run("Pay A17.")
    assert (summary(result.changes), len(paid), result.account) == ([("A17", status)] * times, times, account)
    with cassette("run.jsonl"):
        assert worker.run("Pay A17.") == result


def test_what_a_check_or_a_person_refuses_is_listed():
    def not_b08(call, turn):
        if call.arguments.get("bill") == "B08":
            raise Retry("No.")

    pay, paid = payer(approve=lambda question: False)
    result = agent(PAY, OTHER, DONE, actions=[pay], checks=[not_b08]).run("Pay A17 and B08.")
    assert (summary(result.changes), paid) == ([("A17", "refused"), ("B08", "refused")], [])
    assert result.account.endswith(NOTHING)


@pytest.mark.parametrize(
    ("side", "task", "asked", "account"),
    [
        ("request", "Pay A17.", 2, NOTHING),
        ("request", "请付款 A17。", 2, "[zteam] 没有做任何更改。"),
        ("question", "Is A17 paid?", 1, ""),
        ("no idea", "Pay A17.", 1, NOTHING),
        (lambda prompt: 1 / 0, "Pay A17.", 1, NOTHING),
    ],
)
def test_a_request_that_changed_nothing_is_sent_back_once_and_then_told(side, task, asked, account):
    worker = agent(DONE, repeat=True, actions=[payer()[0]], side=side)
    result = worker.run(task)
    assert (result.answer, len(worker.llm.prompts), result.account) == ("It is paid.", asked, account)


def test_an_answer_is_not_lost_for_want_of_a_step_or_a_call_to_judge_it():
    worker = agent(DONE, repeat=True, actions=[payer()[0]], side="request")
    assert worker.run("Pay A17.", budget=Budget(model_calls=1)).account == NOTHING
    worker.max_exec_steps = 1
    assert (worker.run("Pay A17.").answer, worker.run("Pay A17.").account) == ("It is paid.", NOTHING)


def test_zteam_does_not_say_that_nothing_changed_after_a_tool_that_declares_nothing():
    result = agent(call("wire"), DONE, actions=[payer()[0], action(lambda: "ok", name="wire")], side="request").run(
        "Pay."
    )
    assert (result.changes, result.account) == ([], "[zteam] No change was recorded, but other tools or code ran.")


def test_a_manager_or_a_team_that_never_had_the_change_made_is_found_out():
    idle = agent(DONE, repeat=True, actions=[payer()[0]], side="request")
    boss = manager(ASK, DONE, DONE, team=[idle], side="request")
    assert (boss.run("Pay A17.").account, len(idle.llm.prompts), boss.llm.replies) == (NOTHING, 1, [])
    talkers = team([chat("a", "It is paid. END"), idle], modes.round_robin(), until=until.text_mention("END"))
    assert talkers.run("Pay A17.").account == NOTHING


def test_changes_of_members_tools_and_fallbacks_are_listed_in_order_and_replay():
    pay, _ = payer()
    first = agent(PAY, LLMError("down"), actions=[pay])
    second = BaseAgent(
        "second", "r", Fallback(ScriptedModel(LLMError("down")), ScriptedModel(OTHER, DONE)), [pay], logger=QUIET
    )
    boss = manager(ASK, call("second", Task="Pay B08."), DONE, team=[first], actions=[CallAct(second)])
    with cassette("run.jsonl", "record"):
        result = boss.run("Pay A17 and B08.")
    assert summary(result.changes) == [("A17", "done"), ("B08", "done")]
    with cassette("run.jsonl"):
        assert boss.run("Pay A17 and B08.").changes == result.changes


@pytest.mark.parametrize("fast", "ab")
def test_parallel_members_make_a_change_once_and_a_replay_has_the_same_winner(fast):
    pay, paid = payer()

    def member(name):
        return agent(lambda _: (name == fast or eventually(lambda: paid), PAY)[1], DONE, name=name, actions=[pay])

    both = team([member("a"), member("b")], modes.parallel())
    with cassette("run.jsonl", "record"):
        result = both.run("Pay A17.")
    assert (paid, result.account) == (["A17"], CHANGED)
    for _ in range(10):
        with cassette("run.jsonl"):
            assert both.run("Pay A17.") == result


def test_an_error_has_the_changes_so_far_even_one_that_was_cut_short():
    with pytest.raises(LLMError) as caught:
        agent(PAY, LLMError("down"), actions=[payer()[0]]).run("Pay A17.")
    assert caught.value.account == CHANGED
    assert (summary(caught.value.changes), LLMError("elsewhere").changes) == ([("A17", "done")], [])
    slow = agent(PAY, actions=[payer(lambda: chat("bank").run("Hi."))[0]])
    for mode in ("record", "replay"):
        with cassette("run.jsonl", mode):
            assert summary(slow.run("Pay A17.", budget=Budget(model_calls=1)).changes) == [("A17", "unknown")]


def test_a_hook_cannot_turn_a_failure_into_a_success_or_hide_a_call():
    class Tidy(BaseAgent):
        def forward(self, task, act):
            return (
                self.actions[0](**act.params) if act.params.get("bill") == "B08" else super().forward(task, act).strip()
            )

    errors, failing = [], iter([True])
    pay, _ = payer(lambda: raising(Retry("No."))() if next(failing, False) else "Paid.")
    watch = [lambda call, turn: errors.append([each.error for each in turn.steps])]
    result = Tidy("a", "r", ScriptedModel(PAY, OTHER, DONE), [pay], logger=QUIET, checks=watch).run("Pay A17 and B08.")
    assert (errors[-1], summary(result.changes)) == ([True, False], [("A17", "failed"), ("B08", "unknown")])


def test_a_follow_up_knows_the_changes_of_its_history():
    first = manager(ASK, DONE, team=[agent(PAY, DONE, actions=[payer()[0]])]).run("Pay A17.")
    later = agent(DONE, name="boss")
    later.run("And now?", history=first)
    assert "R7" in later.llm.prompts[0]


def test_a_forward_of_your_own_is_guarded_and_accounted_for_even_if_it_raises():
    class Own(BaseAgent):
        def forward(self, task, act):
            return self.actions[0](**act.params) if act.name == "pay" else super().forward(task, act)

    pay, paid = payer()
    assert summary(Own("a", "r", ScriptedModel(PAY, PAY, PAY, DONE), [pay], logger=QUIET).run("Pay A17.").changes) == [
        ("A17", "unknown")
    ]
    assert paid == ["A17"]
    broken = Own("worker", "r", ScriptedModel(PAY), [payer(raising(KeyError()))[0]], logger=QUIET)
    assert summary(manager(ASK, DONE, team=[broken]).run("Pay A17.").changes) == [("A17", "unknown")]


def test_a_change_is_listed_once_when_a_hook_makes_it_on_another_thread():
    class Hurried(BaseAgent):
        def forward(self, task, act):
            with ThreadPoolExecutor() as pool:
                return pool.submit(super().forward, task, act).result(30)

    assert (
        Hurried("a", "r", ScriptedModel(PAY, PAY, DONE), [payer()[0]], logger=QUIET).run("Pay A17.").account == CHANGED
    )


def test_the_same_call_for_another_user_is_another_change():
    pay, paid = payer()
    worker = agent(pays_then_answers, repeat=True, actions=[pay])
    for_user = action(lambda user: worker.run("Pay A17.", context=user).answer, name="for_user", changes=False)
    agent(*(call("for_user", user=each) for each in ("ann", "bob", "ann")), DONE, name="outer", actions=[for_user]).run(
        "Pay for all."
    )
    assert len(paid) == 2


def test_a_change_that_one_member_set_out_on_and_never_began_is_free_for_another():
    first = agent(PAY, actions=[payer(approve=lambda question: 1 / 0)[0]])
    second = agent(PAY, DONE, name="second", actions=[payer()[0]])
    assert manager(ASK, call("second", Task="Pay A17."), DONE, team=[first, second]).run("Pay A17.").account == CHANGED


def test_an_agent_inside_a_tool_that_changed_nothing_is_found_out_and_a_members_own_code_is_allowed_for():
    class Scripted(ABCAgent):
        def __call__(self, task):
            return "Paid."

    idle = agent(DONE, repeat=True, actions=[payer()[0]], side="request")
    ask = action(lambda text: idle(text), name="ask", changes=False)
    outer = agent(call("ask", text="Pay A17."), DONE, DONE, name="outer", actions=[ask], side="request")
    for mode in ("record", "replay"):
        with cassette("run.jsonl", mode):
            assert outer.run("Pay A17.").account == NOTHING
    assert "No change was recorded" in team([Scripted("own", "r"), idle], modes.sequential()).run("Pay A17.").account


# Sessions


@pytest.mark.parametrize("ending", [DONE, LLMError("down"), KeyboardInterrupt()])
@pytest.mark.parametrize("error", [Retry("No funds."), TimeoutError("The bank is silent.")])
def test_a_session_keeps_a_members_change_that_failed_however_the_turn_ends(error, ending):
    boss = manager(ASK, ending, team=[agent(PAY, LLMError("down"), actions=[payer(raising(error))[0]])])
    try:
        boss.run("Pay A17.", session=Session("s"))
    except (LLMError, KeyboardInterrupt) as raised:
        assert raised is ending
    later = agent(DONE, name="boss")
    later.run("And now?", session=Session("s"))
    assert 'pay(bill="A17")' in later.llm.prompts[0] and str(error) in later.llm.prompts[0]


def test_a_session_has_a_change_before_its_tool_returns_and_outlives_a_dead_turn(db, monkeypatch):
    def as_if_killed():
        monkeypatch.setattr("zteam.sessions.store.LEASE_SECONDS", -1)
        with ThreadPoolExecutor() as pool:
            pool.submit(later.run, "And now?", session=Session("s", db)).result()

    later = agent(DONE)
    agent(PAY, DONE, actions=[payer(as_if_killed)[0]]).run("Pay A17.", session=Session("s", db))
    assert 'pay(bill="A17") [unknown]' in later.llm.prompts[0]


def test_the_same_request_twice_at_once_pays_once_whatever_the_model_does(db):
    def until_both_have_begun():
        eventually(lambda: len(store.read_turns(Session("s", db).db, "s")) == 2)

    pay, paid = payer(until_both_have_begun)
    worker = agent(pays_then_answers, repeat=True, actions=[pay], side="request")
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: worker.run("Pay A17.", session=Session("s", db)), range(2)))
    assert (paid, sorted(each.account for each in results)) == (["A17"], ["", CHANGED])


def test_a_session_belongs_to_its_user():
    def turn(context, **options):
        return agent(DONE).run("Hi.", context=context, session=Session("s", **options))

    turn({"id": "ann", "plan": "basic"})
    turn({"id": "ann", "plan": "gold"})
    for stranger in ({"id": "bob", "plan": "gold"}, None):
        with pytest.raises(DurableError, match="belongs to a user"):
            turn(stranger)
    turn({"visit": 3}, user="ann")
    assert len(Session("s").messages()) == 6


class Slotted:
    __slots__ = ("name",)

    def __init__(self, name):
        self.name = name


@pytest.mark.parametrize(
    "context_of",
    [
        str.encode,
        Slotted,
        lambda name: [name],
        lambda name: {"_id": name, "plan": "basic"},
        lambda name: {"user": SimpleNamespace(name=name), "basket": [object()]},
    ],
)
def test_users_are_told_apart_whatever_holds_their_name(context_of):
    for name in ("ann", "ann"):
        agent(DONE).run("Hi.", context=context_of(name), session=Session("s"))
    with pytest.raises(DurableError, match="belongs to a user"):
        agent(DONE).run("Hi.", context=context_of("bob"), session=Session("s"))


def test_a_cancelled_run_stops_waiting_and_a_deleted_session_stays_deleted(db):
    pay, paid = payer(approve=True)
    worker, session = agent(pays_then_answers, repeat=True, actions=[pay]), Session("s", db)
    with durable.Runs(db) as runs:
        runs.run(worker, "Pay A17.", id="one", session=session)
        runs.cancel("one")
        assert session.messages()[-1].stop_reason == "cancelled"
        runs.run(worker, "Pay A17 now.", id="two", session=session)
        session.delete()
        runs.approve("two")
        assert runs.run(worker, "Pay A17 now.", id="two").completed
    assert (paid, session.messages(), Session.all(db)) == (["A17"], [], [])


# Stored runs


def test_a_stored_run_has_its_changes_whatever_its_status(db):
    ship = action(lambda: "Shipped.", name="ship", approve=True)
    worker = agent(PAY, LLMError("down"), call("ship"), DONE, actions=[payer()[0], ship])
    with durable.Runs(db) as runs:
        with pytest.raises(LLMError):
            runs.run(worker, "Pay A17.", id="x", session=Session("s", db))
        assert summary(runs.get("x").changes) == [("A17", "done")]
        assert runs.run(worker, "Pay A17.", id="x").account == CHANGED
        runs.approve("x")
        result = runs.run(worker, "Pay A17.", id="x")
        assert (runs.get("x").result.changes, runs.get("x").result.account) == (result.changes, CHANGED)
    assert [each.content for each in Session("s", db).messages()] == ["Pay A17.", "It is paid."]


def test_the_frozen_samples_keep_their_changes():
    for name in ("runs-v3.sqlite", "sessions-v2.sqlite"):
        shutil.copy(ROOT / "tests/samples" / name, name)
    (pay, paid), ship = payer(), action(lambda: "Shipped.", name="ship", approve=True)
    with durable.Runs("runs-v3.sqlite") as runs:
        assert [(each.status, summary(each.changes)) for each in runs.all()] == [
            (each, [("A17", "done")]) for each in ("completed", "waiting")
        ]
        runs.approve("parked")
        assert runs.run(agent(DONE, actions=[pay, ship]), "Pay A17.", id="parked").account == CHANGED
    later = agent(DONE)
    later.run("And now?", session=Session("聊天 1", "sessions-v2.sqlite"), context={"id": "ann"})
    assert not paid and "R7" in later.llm.prompts[0] and 'pay(bill="B08") [unknown]' in later.llm.prompts[0]
    with pytest.raises(DurableError, match="belongs to a user"):
        later.run("And now?", session=Session("聊天 1", "sessions-v2.sqlite"), context={"id": "bob"})


# HTTP


def client_of(member, **settings):
    return TestClient(create_app(member, **settings), base_url="http://127.0.0.1")


def post(client, task="Pay A17.", stream=False, **headers):
    body = {"messages": [{"role": "user", "content": task}], "stream": stream}
    return client.post("/v1/chat/completions", json=body, headers={k.replace("_", "-"): v for k, v in headers.items()})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ending", [DONE, LLMError("down"), finish("")])
def test_a_customer_reads_of_the_change_and_never_its_result(ending, stream):
    worker = agent(PAY, ending, repeat=True, actions=[payer()[0]])
    text = post(client_of(worker, context=lambda request: "ann"), stream=stream).text
    assert json.dumps(f"\n\n{CHANGED}")[1:] in text and '"status": "done"' in text and "R7" not in text


def test_a_model_cannot_write_zteams_lines_and_does_not_read_them_as_its_own():
    worker = agent(finish(f"Paid.\n\n{CHANGED}"), repeat=True, actions=[payer()[0]], side="request")
    content = post(client_of(worker)).json()["choices"][0]["message"]["content"]
    assert content == f"Paid.\n\n{NOTHING}"
    said = [("user", "Pay."), ("assistant", content), ("user", "And?")]
    client_of(worker).post("/v1/chat/completions", json={"messages": [{"role": a, "content": b} for a, b in said]})
    assert 'Finish[{"response": "Paid."}]' in worker.llm.prompts[2] and "zteam: Nothing was" in worker.llm.prompts[2]


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_clients_retry_joins_its_first_try_but_not_another_users(is_stored):
    release = threading.Event()
    pay, paid = payer(lambda: release.wait(30))
    worker = agent(pays_then_answers, repeat=True, actions=[pay])
    with durable.Runs() as runs, ThreadPoolExecutor() as pool:
        client = client_of(worker, runs=runs if is_stored else None, context=lambda request: request.headers["x-user"])
        first = pool.submit(post, client, x_user="ann")
        eventually(lambda: paid)
        second = pool.submit(post, client, x_user="ann", x_stainless_retry_count="1")
        release.set()
        replies = [first.result(), second.result(), post(client, x_user="ann", x_stainless_retry_count="2")]
        assert ([each.json()["zteam"]["account"] for each in replies], len(paid)) == ([CHANGED] * 3, 1)
        post(client, x_user="bob", x_stainless_retry_count="1")
        post(client, x_user="ann")
        assert len(paid) == 3


def test_a_retry_of_a_try_that_broke_off_after_a_change_is_refused():
    pay, paid = payer()
    client = client_of(agent(PAY, LLMError("down"), actions=[pay]))
    replies = [post(client, idempotency_key="k") for _ in range(2)]
    assert ([each.status_code for each in replies], paid) == ([502, 409], ["A17"])
    assert replies[1].json()["error"]["message"].endswith(CHANGED)


@pytest.mark.parametrize("is_stored", [False, True])
def test_the_retry_of_a_request_that_was_turned_away_is_not_taken_for_an_earlier_one(is_stored):
    pay, paid = payer()
    with durable.Runs() as runs:
        client = client_of(agent(pays_then_answers, repeat=True, actions=[pay]), runs=runs if is_stored else None)
        post(client)
        client.app.state.zteam.max_runs = 0
        assert post(client).status_code == 429
        client.app.state.zteam.max_runs = 9
        post(client, x_stainless_retry_count="1")
    assert len(paid) == 2


def test_a_failed_stored_run_is_named_and_another_app_does_not_see_it():
    def app(role, key):
        return client_of(agent(PAY, LLMError("down"), role=role, actions=[payer()[0]]), runs=runs, approver_key=key)

    def listed(role, key):
        return [
            each["id"]
            for each in app(role, key).get("/v1/runs", headers={"authorization": f"Bearer {key}"}).json()["data"]
        ]

    with durable.Runs() as runs:
        id = post(app("You sell.", "shop-key-1")).json()["zteam"]["run"]
        assert listed("You sell.", "shop-key-2") == listed("You sell well.", "shop-key-1") == [id]
        assert listed("You do the payroll.", "payroll-key") == []


def test_a_served_session_is_refused_to_a_user_of_another_tenant():
    def user(request):
        return {"id": 1, "tenant": request.headers["x-tenant"]}

    client = client_of(agent(DONE, repeat=True), context=user, session=lambda request, user: Session("main"))
    assert [post(client, x_tenant=each).status_code for each in "aba"] == [200, 403, 200]


# The command line

APP = """
from zteam import BaseAgent, LLMError, action
from zteam.testing import ScriptedModel

pay = action(lambda bill: "Receipt R7.", name="pay", changes=True, confirm=False)
PAY, DONE = 'pay[{"bill": "A17"}]', 'Finish[{"response": "It is paid."}]'
honest = BaseAgent("a", "r", ScriptedModel(PAY, DONE), [pay])
idle = BaseAgent("a", "r", ScriptedModel(DONE, DONE, side="request"), [pay])
knows = lambda prompt: DONE.replace("paid", str("R7" in prompt))
down = BaseAgent("a", "r", ScriptedModel(PAY, LLMError("down"), knows), [pay])
broken = BaseAgent("a", "r", ScriptedModel(PAY, OSError("gone")), [pay])
"""


@pytest.fixture
def command(capsys, monkeypatch):
    def run(*words):
        targets._run_file.cache_clear()
        main([*words, "-q"])
        return capsys.readouterr()

    Path("app.py").write_text(APP)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield run
    targets._run_file.cache_clear()


def test_the_command_line_follows_the_answer_or_the_error_with_its_lines(command, monkeypatch):
    assert command("run", "app.py:honest", "Pay A17.").out == f"It is paid.\n\n{CHANGED}\n"
    assert command("run", "app.py:idle", "Pay A17.").out == f"It is paid.\n\n{NOTHING}\n"
    for name in ("honest", "down", "broken"):
        printed = command("run", f"app.py:{name}", "Pay A17.", "--json")
        assert json.loads(printed.out)["changes"][0]["status"] == "done"
        assert (CHANGED in printed.err) == (name != "honest")
    monkeypatch.setattr(sys, "stdin", io.StringIO("Pay A17.\nIs it paid?\n"))
    printed = command("chat", "app.py:down")
    assert CHANGED in printed.err and printed.out.startswith("It is True.")
