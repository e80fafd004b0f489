"""The page, in a real Chromium."""

import re
import shutil
import threading
import time
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import ROOT, add, agent, call, finish, manager, require, team

from zteam import action, cassette, modes
from zteam.cli import main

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

    def show(source):
        if not isinstance(source, Path):
            with cassette("run.jsonl", "record"):
                source("先有鸡还是先有蛋？")
        assert main(["view", str(source if isinstance(source, Path) else "run.jsonl"), "-o", "run.html"]) == 0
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
    assert opened(page, "m77").locator("mark").text_content() == "m77 数完"
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert Path("run.html").stat().st_size < 2 * Path("run.jsonl").stat().st_size


@pytest.mark.parametrize("path", sorted((ROOT / "fixtures/demos").glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_demo_shows_all_its_steps(view, path):
    assert view(path).locator("details.model").count() == path.read_text(encoding="utf-8").count('"kind": "model"')


def test_the_cassette_is_never_overwritten(capsys):
    shutil.copy(ROOT / "tests/samples/cassette-v1.jsonl", "run.html")
    assert main(["view", "run.html"]) == 1
    assert "cassette itself" in capsys.readouterr().err
