"""The page, in a real Chromium."""

import re
import runpy
import shutil
import threading
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support import PNG, ROOT, add, agent, call, finish, manager, require, served, team

from zteam import Budget, Fallback, LLMError, Retry, action, cassette, durable, modes
from zteam.actions import DocumentSearch
from zteam.cli import main
from zteam.evaluation import evaluate
from zteam.testing import ScriptedModel

HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $data \u2028 😀'


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    require(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def view(browser):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))

    def show(source, *other):
        if not isinstance(source, Path):
            with cassette("run.jsonl", "record"):
                source("先有鸡还是先有蛋？")
        assert main(["view", str(source if isinstance(source, Path) else "run.jsonl"), *other, "-o", "run.html"]) == 0
        page.goto(Path("run.html").resolve().as_uri())
        return page

    yield show
    page.close()
    assert problems == []


def opened(page, name):
    row = page.locator("details", has=page.get_by_text(name, exact=True)).first
    row.locator("summary").click()
    row.locator(".body").wait_for()
    return row


def names(page):
    return page.locator("details:not([hidden]) .label b").all_text_contents()


def test_it_shows_who_was_asked_what_their_answer_and_what_ran(view):
    pay = action(lambda bill: "Paid.", name="pay", changes=True)
    wipe = action(lambda: "Wiped.", name="wipe", approve=lambda question: "Not today.")
    worker = agent(call("pay", bill="A17"), call("wipe"), finish("done"), actions=[pay, wipe])
    page = view(lambda task: worker.run("好的", history=worker.run(task)))
    asked = [each for each in names(page) if each.startswith("Asked") or each in ("pay", "wipe")]
    assert asked == ["Asked the user", "Asked the user", "pay", "Asked an approver"]
    expect(opened(page, "Asked the user").locator("pre.request")).to_contain_text("bill: A17")
    expect(opened(page, "Asked an approver").locator("pre.said")).to_have_text("Not today.")
    expect(page.locator("header")).not_to_contain_text("failed")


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


def test_2000_steps_can_be_searched_on_a_phone(view):
    def counter(name):
        script = [call("add", a=step, b=10**6) for step in range(19)]
        return agent(*script, finish(f"{name} 数完了"), name=name, actions=[add])

    page = view(team([counter(f"m{number}") for number in range(100)], modes.parallel()))
    page.set_viewport_size({"width": 360, "height": 740})
    assert "2,000 steps" in page.text_content("#totals")
    page.fill("#search", "M77 数完")
    assert "m77" in names(page) and len(names(page)) == 3
    assert page.locator("mark.current").text_content() == "m77 数完"
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert Path("run.html").stat().st_size < 2 * Path("run.jsonl").stat().st_size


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


def test_search_the_keyboard_links_and_copying(view):
    script = [call("add", a=step, b=0) for step in range(60)]
    worker = agent(call("add", a="zebra"), *script, finish("Zebra."), actions=[add], max_exec_steps=99)
    page = view(worker)
    page.fill("#search", "zebra")
    total = int(page.text_content("#found").split()[-1])
    for number in range(1, total + 1):
        assert page.text_content("#found") == f"{number} of {total}"
        expect(page.locator("mark.current")).to_be_in_viewport()
        page.press("#search", "Enter")
    page.fill("#search", "")
    page.goto(page.url + "#step-30")
    step = page.locator("details[open]")
    expect(step.locator("summary")).to_be_focused()
    assert "--fork-at 30" in step.text_content()
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }; 0")
    step.get_by_text("Copy prompt").click()
    assert re.sub(r"(?m)^<(system|user|assistant)>\n", "", page.evaluate("copied")) == worker.llm.prompts[29]
    step.locator("summary").focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("details.call[open] summary")).to_be_focused()
    for key in ("Home", "ArrowLeft"):
        page.keyboard.press(key)
    assert names(page) == ["worker"]
    page.keyboard.press("ArrowRight")
    assert len(names(page)) > 100


def test_two_runs_open_where_they_part(view):
    for name, second in (("a", 2), ("b", 3)):
        with cassette(f"{name}.jsonl", "record"):
            agent(f"Thought: {name}\n" + call("add", a=1, b=1), call("add", a=second, b=1), finish("x"), actions=[add])(
                "Add."
            )
    page = view(Path("a.jsonl"), "b.jsonl")
    assert page.locator("details[open] .label b").all_text_contents() == ["Step 2", "Step 2"]
    assert "did the same" in view(Path("a.jsonl"), "a.jsonl").text_content("#notice")


def test_an_evaluation_groups_failures_and_opens_each_run(view):
    worker = agent(lambda prompt: "Hm." if "stuck" in prompt else finish("3"), repeat=True)
    tasks = [{"task": text, "expected": value} for text, value in (("right", 3), (HOSTILE, 4), ("stuck", 3))]
    evaluate(worker, tasks, "out")
    page = view(Path("out"))
    assert "1 of 3" in page.text_content(".score")
    assert page.locator("h3").all_text_contents() == ["wrong answer: 1", "no action: 1", "passed: 1"]
    page.locator(".tasks a").first.click()
    expect(page.locator(".outcome p").first).to_have_text(HOSTILE)
    page.get_by_text("All tasks").click()
    expect(page.locator("h3")).to_have_count(3)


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
