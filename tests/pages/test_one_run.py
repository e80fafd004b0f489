"""One run: its steps, its failures and its costs."""

import re
import runpy
import shutil
import threading
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import PNG, ROOT, add, agent, call, chat, finish, manager, served, team

from pages.looking import HOSTILE, at_both_widths, is_seen, names, opened, row_named, seconds_spent
from zteam import Budget, Fallback, LLMError, Retry, action, cassette, durable, modes
from zteam.actions import DocumentSearch
from zteam.cli import main
from zteam.testing import ScriptedModel
from zteam.viewer.page import render


def test_a_step_shows_its_exact_prompt_reply_action_and_observation_as_text(view):
    echo = action(lambda: HOSTILE, name="echo")
    member = agent(call("echo"), "Action:  add [a=1, b=2]", finish(HOSTILE), actions=[echo, add], name="孔子")
    page = view(manager(call("孔子", Task=HOSTILE), finish("done"), team=[member]))
    assert names(page) == ["boss", "Step 1", "孔子", "Step 2", "echo", "Step 3", "add", "Step 4", "Step 5"]
    step = opened(page, "Step 3")
    shown = step.locator(".prompt").text_content()
    assert re.sub(r"(?m)^<(system|user|assistant)>\n", "", shown) == member.llm.prompts[1]
    assert step.locator(".reply").text_content() == "Action:  add [a=1, b=2]"
    assert step.locator("pre.action").text_content() == call("add", a=1, b=2)
    assert step.locator(".observation").text_content().startswith("3\n")
    assert opened(page, "echo").locator(".result").text_content() == HOSTILE
    assert (page.title(), page.locator("img").count()) == ("run.jsonl", 0)


def test_parallel_members_overlap_on_the_timeline(view):
    together = threading.Barrier(2, timeout=30)

    def slow(prompt):
        together.wait()
        time.sleep(0.1)
        return finish("hi")

    page = view(team([agent(slow, name="a"), agent(slow, name="b")], modes.parallel()))
    first, second = (bar.bounding_box() for bar in page.locator(".model .bar").all())
    assert max(first["x"], second["x"]) < min(each["x"] + each["width"] for each in (first, second))
    assert names(page) == ["team", "a", "Step 1", "b", "Step 2"] or names(page) == [
        "team",
        "a",
        "Step 2",
        "b",
        "Step 1",
    ]


def test_failures_stand_out_and_can_be_shown_alone(view):
    script = call("add", a=1, b=2), call("nope"), call("broken")
    page = view(agent(*script, actions=[add, action(lambda: 1 / 0, name="broken")], max_exec_steps=3))
    page.check("#failures")
    assert names(page) == ["✕ worker", "✕ Step 2", "✕ broken"]


@pytest.mark.parametrize("path", sorted((ROOT / "fixtures/demos").glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_demo_shows_all_its_steps(view, path):
    assert view(path).locator("details.model").count() == path.read_text(encoding="utf-8").count('"kind": "model"')


def test_the_cassette_is_never_overwritten(capsys):
    shutil.copy(ROOT / "tests/samples/cassette-v1.jsonl", "run.html")
    assert main(["view", "run.html"]) == 1
    assert "cassette itself" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["selector", "approval", "debate", "supervisor", "coder"])
def test_the_answer_is_the_one_that_the_run_returned(view, name):
    demo, path = runpy.run_path(str(ROOT / f"examples/{name}.py")), ROOT / f"fixtures/demos/{name}.jsonl"
    with cassette(path):
        answer = demo["build"]().run(demo["TASK"]).answer
    assert view(path).locator(".outcome .said").all_text_contents() == [answer]


def test_code_is_lines_and_its_plot_is_a_picture(view):
    page = view(ROOT / "fixtures/demos/coder.jsonl")
    failed = opened(page, "✕ code")
    assert "import pandas as pd\n" in failed.locator(".code").text_content()
    assert "Traceback (most recent call last):\n" in failed.locator(".result").text_content()
    assert opened(page, "code").locator("img").evaluate("each => each.decode().then(() => each.naturalWidth)") > 100


@pytest.mark.parametrize("error", [KeyboardInterrupt(), LLMError("down")])
def test_a_run_that_broke_off_says_so_and_where(view, error):
    with pytest.raises(type(error)), cassette("run.jsonl", "record"):
        agent(call("add", a=1, b=2), error, actions=[add])("Add.")
    with Path("run.jsonl").open("a") as file:
        file.write('{"at": "cut')
    page = view(Path("run.jsonl"))
    assert page.text_content("#totals").endswith("did not finish · 1 failed")
    assert page.locator(".outcome a").text_content() == ("Step 2 of worker" if error.args else "add of worker")


def test_each_failure_counts_once_and_each_agent_has_its_totals(view, server):
    member = agent(actions=[action(lambda: 1 / 0, name="broken")])
    member.llm = served(server, call("broken"), (400, {}))
    page = view(manager(call("worker", Task="Go."), finish("No."), team=[member]))
    assert page.text_content("#totals").endswith("· 2 failed")
    assert page.locator(".costs tr").nth(1).locator("td").all_text_contents()[:3] == ["worker", "2", "15"]


def test_refusals_native_calls_a_change_of_model_images_and_sources_are_shown(view, server):
    def no_sums(call, turn):
        if call.name == "add":
            raise Retry("No sums.")

    search = DocumentSearch(ROOT / "examples/documents")
    small = ScriptedModel(call("add", a=1, b=2), LLMError("down"))
    worker = agent(actions=[add, search], checks=[no_sums])
    worker.llm = Fallback(small, served(server, call("Document_Search", query="Huawei"), finish("x"), format="native"))
    page = view(lambda task: worker.run(task, images=[PNG]))
    assert "No sums." in opened(page, "✕ Step 1").locator(".observation").text_content()
    second = opened(page, "Step 2")
    assert second.locator(".handover").text_content() == "m takes over from ScriptedModel 1."
    assert "Huawei" in second.locator(".calls").text_content() and second.locator("img").count() == 1
    assert "huawei.md" in opened(page, "Document_Search").locator(".sources").text_content()


def test_a_budget_a_wait_and_a_last_refusal_are_not_shown_as_crashes(view):
    boss = manager(call("worker", Task="Go."), team=[agent(call("add", a=1, b=1), actions=[add])])
    page = view(lambda task: boss.run(task, budget=Budget(model_calls=2)))
    assert "crashed" not in page.text_content("main") and page.text_content("#totals").endswith("s · 1 failed")
    page = view(agent(call("add", a="x"), actions=[add], max_exec_steps=1))
    assert "cannot be x" in opened(page, "✕ Step 1").locator(".observation").text_content()
    with durable.Runs() as runs:
        runs.run(agent(call("pay"), actions=[action(lambda: 1, name="pay", approve=True)]), "Pay.", id="r")
        runs.export("r", "parked.jsonl")
    assert "It is waiting.  worker wants to run pay" in view(Path("parked.jsonl")).text_content(".said")


@at_both_widths
def test_a_failed_code_run_starts_with_its_error(view):
    failed = opened(view(ROOT / "fixtures/demos/coder.jsonl"), "✕ code")
    assert [each.get_attribute("class") for each in failed.locator("pre").all()] == ["problem", "result", "code"]
    assert failed.locator(".gist").text_content() == "Exit code 1: KeyError: 'Date'"


def test_a_tools_time_is_its_own_without_that_of_the_agents_it_calls(view):
    def slowly(prompt):
        time.sleep(0.2)
        return finish("hi")

    def consult():
        time.sleep(0.1)
        return team([agent(slowly, name="a"), agent(slowly, name="b")], modes.parallel())("Go.")

    page = view(agent(call("consult"), finish("done"), actions=[action(consult)]))
    whole = row_named(page, "consult").evaluate("({ row }) => row.end - row.start")
    assert 0.099 <= seconds_spent(page, "worker", "Tool time") < whole - 0.14


@at_both_widths
def test_what_is_clipped_says_so_and_can_be_shown_whole(view):
    answer = "\n".join(f"Line {number}." for number in range(60))
    page = view(team([chat(f"m{number}", answer) for number in range(9)], modes.sequential()))
    step = opened(page, "Step 1")
    for part in (page.locator(".outcome"), page.locator(".costs"), step):
        expect(part.locator(".cut")).to_have_count(1)
    expect(page.locator(".costs .more")).to_have_text("Show all 9 agents")
    for part in (page.locator(".outcome"), page.locator(".costs"), step):
        part.locator(".more:visible").click()
        assert part.locator(".cut").count() == 0
    said = page.locator(".outcome .said")
    assert said.locator("..").bounding_box()["height"] >= said.bounding_box()["height"] > 1000


@at_both_widths
def test_a_members_row_shows_its_answer_and_a_tools_row_its_result(view):
    look = action(lambda query: "Found.", name="look")
    members = [agent(call("look", query="word " * 60), finish("The hen."), actions=[look]), chat("b", "The egg.")]
    page = view(lambda task: team(members, modes.sequential()).run(task * 20))
    for name, gist in (("worker", "The hen."), ("b", "The egg."), ("look", "→ Found.")):
        shown = row_named(page, name).locator(".gist > :last-child")
        shown.scroll_into_view_if_needed()
        assert shown.text_content() == gist
        assert is_seen(shown) and shown.evaluate("each => each.scrollWidth <= each.clientWidth")


def test_every_stored_cassette_still_opens(view):
    samples = ROOT / "tests/samples"
    for path in samples.rglob("*.jsonl"):
        if path.name != "results.jsonl":
            assert render(path).startswith("<!doctype html>")
    for path in samples.glob("cassette-v*.jsonl"):
        page = view(path)
        assert page.locator("details.model").count() == path.read_text(encoding="utf-8").count('"kind": "model"')
        assert "did not finish" not in page.text_content("#totals")


@pytest.mark.parametrize("calls", [[call("refund")], []])
def test_zteams_own_lines_stand_under_the_answer(view, calls):
    refund = action(lambda: "Paid.", name="refund", changes=True)
    member = agent(actions=[refund])
    member.llm = ScriptedModel(*calls, *[finish("Both are refunded.")] * 4, side="request")
    with cassette("refund.jsonl", "record"):
        account = member.run("Refund A17 and B08.", confirm=False).account
    assert ("Changed" if calls else "Nothing was changed") in account
    expect(view(Path("refund.jsonl")).locator(".outcome .account")).to_have_text(account)
