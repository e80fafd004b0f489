"""Search, the keyboard, links and copying."""

import re
from pathlib import Path

from playwright.sync_api import expect
from support import add, agent, call, finish, manager, team

from pages.looking import at_both_widths, is_seen, names
from zteam import action, modes

IS_BELOW_THE_HEADER = """() => [...document.querySelectorAll("header, #controls")].every(
  (each) => each.getBoundingClientRect().bottom <= document.activeElement.getBoundingClientRect().top)"""


def counting(steps):
    script = [call("add", a=step, b=0) for step in range(steps)]
    return agent(*script, finish("Done."), actions=[add], max_exec_steps=99)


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
    step.get_by_label("Copy: Prompt").click()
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


@at_both_widths
def test_each_counted_hit_is_marked_and_in_view_with_the_arrows(view):
    zebras = action(lambda: "stripe\n" * 80 + "One zebra.", name="zebras")
    member = agent(call("zebras"), finish("Yes."), actions=[zebras], name="zebra_keeper")
    page = view(manager(call("zebra_keeper", Task="Count."), finish("Done."), team=[member]))
    page.fill("#search", "zebra")
    total, in_names = int(page.text_content("#found").split()[-1]), 0
    for _ in range(total):
        assert page.locator("mark.current").text_content() == "zebra"
        assert is_seen(page.locator("mark.current")) and is_seen(page.locator("#next"))
        in_names += page.locator(".label mark.current").count()
        page.locator("#next").dispatch_event("click")  # a real click would first scroll to the arrow
    assert (in_names, page.locator("mark").count()) == (2, total)
    page.fill("#search", "")
    assert page.locator(".label mark, details[open] mark").count() == 0


@at_both_widths
def test_the_focus_never_goes_under_the_header(view):
    page = view(counting(16))
    page.locator("summary").last.focus()
    for key in ["Shift+Tab"] * 25 + ["End"] + ["ArrowUp"] * 25:
        page.keyboard.press(key)
        assert page.evaluate(IS_BELOW_THE_HEADER)
    assert page.evaluate("scrollY") > 0
