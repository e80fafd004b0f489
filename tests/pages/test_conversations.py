"""Requests to people, waits, handoffs, a search for tools, sessions, and a server's cassettes."""

import json
import time
from pathlib import Path

from desk import client_of, desk, talk
from playwright.sync_api import expect
from support import ROOT, agent, call, finish, manager

from pages.looking import HOSTILE, at_both_widths, names, opened, record, row_named, seconds_spent
from zteam import Session, action

pay = action(lambda bill: "Paid.", name="pay", changes=True)


def outcome(page):
    return page.locator(".outcome").last.locator("h2, p").all_text_contents()


def test_it_shows_who_was_asked_what_their_answer_and_what_ran(view):
    wipe = action(lambda: "Wiped.", name="wipe", approve=lambda question: "Not today.")
    worker = agent(call("pay", bill="A17"), call("wipe"), finish("done"), actions=[pay, wipe])
    page = view(lambda task: worker.run("好的", history=worker.run(task)))
    asked = [each for each in names(page) if each.startswith("Asked") or each in ("pay", "wipe")]
    assert asked == ["Asked the user", "Asked the user", "pay", "Asked an approver"]
    expect(opened(page, "Asked the user").locator("pre.request")).to_contain_text("bill: A17")
    expect(opened(page, "Asked an approver").locator("pre.said")).to_have_text("Not today.")
    assert page.text_content("#totals").endswith("s · 1 refused")
    assert outcome(page) == [
        "Task, from before a wait",
        "先有鸡还是先有蛋？",
        "The user's answer",
        "好的",
        "Answer",
        "done",
        "Changes",
        '[zteam] 已更改：pay(bill="A17")',
    ]


@at_both_widths
def test_a_refusal_says_that_nothing_ran_and_its_time_is_no_tools(view):
    def think_it_over(request):
        time.sleep(0.1)
        return HOSTILE

    worker = agent(call("pay", bill="A17"), finish("Not paid."), actions=[pay])
    page = view(lambda task: worker.run(task, confirm=think_it_over))
    row = opened(page, "Asked the user")
    assert row.locator(".label i").all_text_contents() == ["refused, not run"]
    assert row.locator(".gist > *").all_text_contents() == [call("pay", bill="A17"), f"→ {HOSTILE}"]
    assert row.locator(".decision").text_content() == "There was no yes, so pay did not run."
    assert seconds_spent(page, "worker", "Tool time") == 0 < 0.099 <= seconds_spent(page, "worker", "People's time")


def test_a_refusal_in_an_old_cassette_is_shown_as_one(view):
    asked = {"at": "desk@1#1/1", "kind": "human", "agent": "desk", "name": "pay", "result": "no", "seconds": 2}
    lines = {"format": "zteam-cassette", "version": 4}, asked | {"request": {"question": {"bill": "A17"}}}
    Path("old.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in lines))
    row = opened(view(Path("old.jsonl")), "Asked an approver")
    assert row.locator("pre").all_text_contents() == [
        'desk wants to run pay[{"bill": "A17"}]',
        "no",
        "There was no yes, so pay did not run.",
    ]


@at_both_widths
def test_a_run_that_waits_shows_its_request(view):
    boss = manager(call("worker", Task="Pay."), team=[agent(call("pay", bill="A17"), actions=[pay])])
    page = view(boss.run)
    assert page.text_content("#totals").endswith("s · waits for a person")
    assert page.text_content(".outcome .said").startswith("[zteam]") and "A17" in page.text_content(".outcome .said")
    assert page.locator(".waiting .label b").all_text_contents() == ["boss", "worker", "Asked the user"]


@at_both_widths
def test_handoffs_are_named_and_handing_back_is_no_failure(view):
    billing = agent(finish("Paid."), call("triage"), name="billing")
    triage = agent(call("billing"), finish("Bye."), name="triage", handoffs=[billing])
    page = view(lambda task: triage.run("That is all.", history=triage.run(task)))
    assert page.text_content("#totals").endswith("no failures")
    assert page.locator(".outcome h2").all_text_contents() == ["Task", "Answer, from billing", "Task", "Answer"]
    assert page.locator(".label i").all_text_contents() == ["handoff", "handoff"]
    assert opened(page, "billing").locator(".handoff").text_content() == "triage handed the conversation to billing."
    boss = manager(call("worker", Task="Go."), finish("Hi."), team=[agent(finish("Hi."))])
    assert view(lambda task: boss.run("Go.")).locator(".label i").count() == 0


def test_a_search_for_tools_is_no_failure_and_shows_what_it_found(view):
    tools = [action(lambda: "No news.", name=f"report_{n}", description=f"Read branch {n}.") for n in range(200)]
    script = call("FindTools", query="branch 170"), call("report_170"), call("FindTools", query="branch 3")
    worker = agent(*script, actions=tools, max_exec_steps=3)
    worker.llm.context_window = 4096
    page = view(worker)
    assert [each for each in names(page) if each.startswith("✕")] == ["✕ worker"]
    assert "report_170" in opened(page, "Step 1").locator(".observation").text_content()


@at_both_widths
def test_a_sessions_summary_is_a_step_inside_its_read(view):
    worker, session = agent(finish("Fine. " * 60), repeat=True, side="They like hills."), Session("chat")
    worker.llm.context_window = 2048
    turns = (record("run", lambda task: worker.run(task, session=session), "The hills. " * 40) for _ in range(12))
    page = view(next(each for each in turns if '"aside"' in each.read_text(encoding="utf-8")))
    assert names(page) == ["worker", "Read the session", "Step 1", "Step 2", "Step 3", "Saved the turn"]
    assert page.text_content("#totals").endswith("no failures")
    assert seconds_spent(page, "worker", "Tool time") == 0
    assert "They like hills.\n\ntask: The hills." in opened(page, "Read the session").locator(".history").text_content()
    summary = opened(page, "Step 1")
    assert summary.locator(".label i").all_text_contents() == ["summary"]
    assert "--fork-at" not in summary.text_content()


@at_both_widths
def test_a_servers_cassettes_show_the_task_the_wait_and_the_answer(view):
    reply, (_, waiting, refused) = talk(client_of(desk(), "session"), "Hello.", "Refund A17.", "no")
    assert "Please confirm" in outcome(view(waiting))[-1]
    page = view(refused)
    assert outcome(page)[:5] == ["Task, from before a wait", "Refund A17.", "The user's answer", "no", "Answer"]
    assert reply.startswith(outcome(page)[5])
    assert row_named(page, "Asked the user").locator(".label i").text_content() == "refused, not run"
    root = opened(page, "desk")
    assert root.locator(".history").text_content().startswith("task: Hello.\n\ndesk: Hello.")
    assert '"plan": "gold"' in root.locator(".context").text_content()


def test_a_yes_in_a_stored_servers_cassette_is_followed_by_its_call(view):
    page = view(ROOT / "tests/samples/cassette-v5-served-memory.jsonl")
    assert names(page) == ["desk", "Asked the user", "refund", "Step 1"]
    assert opened(page, "Asked the user").locator(".decision").text_content() == "That is a yes to refund."
