"""An evaluation's folder."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import ROOT, agent, finish, task_in

from pages.looking import HOSTILE, at_both_widths, is_seen
from zteam.evaluation import Report, evaluate
from zteam.evaluation.folders import cassette_path


def evaluated(tasks, reply=None):
    """A folder with these tasks and their expected answers. The agent always answers 3."""
    listed = [{"task": text, "expected": expected} for text, expected in tasks.items()]
    evaluate(agent(reply or finish("3"), repeat=True), listed, "out")
    return Path("out")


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


def test_tasks_that_are_gone_are_neither_counted_nor_listed(view):
    evaluated({"kept": 3, "old wording": 4})
    page = view(evaluated({"kept": 3, "new wording": 3}))
    assert page.locator(".tasks a").all_text_contents() == ["kept", "new wording"]
    assert (page.text_content("#totals"), page.locator(".warning").count()) == ("2 of 2 passed", 0)


@at_both_widths
def test_an_interrupted_evaluation_says_that_it_is_partial(view):
    def reply(prompt):
        if task_in(prompt) == "task 4":
            raise KeyboardInterrupt
        return finish("3")

    with pytest.raises(KeyboardInterrupt):
        evaluated({f"task {number}": 3 for number in range(1, 7)}, reply)
    page = view(Path("out"))
    assert page.text_content("#totals") == "3 of 3 passed · 3 not scored yet"
    assert "only 3 of its 6 tasks" in page.text_content(".warning") and is_seen(page.locator(".warning"))


@at_both_widths
def test_a_wrong_answer_has_a_clear_verdict(view):
    page = view(evaluated({"right": 3, "wrong": 4}))
    page.get_by_role("link", name="wrong").click()
    expect(page.locator(".verdict")).to_contain_text("Failed: wrong answer")
    assert page.text_content("#totals").startswith("Failed: wrong answer · 1 step")
    assert "no failures" not in page.text_content("header")
    assert page.locator(".outcome p").all_text_contents() == ["wrong", "4", "3"]


@at_both_widths
def test_a_task_whose_cassette_is_gone_shows_what_was_stored(view):
    folder = evaluated({"One and two?": 3})
    cassette_path(folder, Report.load(folder).outcomes[0].id).unlink()
    page = view(folder)
    page.click(".tasks a")
    expect(page.locator(".warning")).to_contain_text("cassette is missing")
    assert page.locator(".outcome p").all_text_contents() == ["One and two?", "3", "3"]
    assert page.text_content("#totals").startswith("Passed · 1 step")


@at_both_widths
def test_the_list_is_found_as_it_was_left(view):
    page = view(evaluated({f"sum {number}": 4 for number in range(30)} | {"sum right": 3, "other": 4}))
    page.fill("#search", "sum")
    page.check("#failures")
    task = page.get_by_role("link", name="sum 28")
    task.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    for leave in (page.go_back, page.get_by_text("All tasks").click):
        task.click()
        expect(page.locator(".verdict")).to_be_in_viewport()
        page.fill("#search", "Finish")
        leave()
        expect(task).to_be_focused()
        assert (page.input_value("#search"), page.locator(".tasks a").count()) == ("sum", 30)
        assert page.evaluate("scrollY") == top > 0


@at_both_widths
def test_a_long_task_or_answer_is_marked_where_it_is_cut_and_shows_a_late_hit(view):
    page = view(evaluated({"word " * 79 + "zebra": 3}, finish("答" * 350)))
    assert page.locator(".omitted").all_text_contents() == [" … (100 more characters) ", " … (50 more characters) "]
    page.fill("#search", "zebra")
    assert (page.text_content(".tasks mark"), page.text_content("#found")) == ("zebra", "1 task")
    page.fill("#search", "giraffe")
    assert page.text_content("h3") == "No task matches."


@pytest.mark.parametrize("folder", sorted(ROOT.glob("tests/samples/eval-v*")), ids=lambda path: path.name)
def test_a_stored_evaluation_still_opens(view, folder):
    page, outcomes = view(folder), Report.load(folder).outcomes
    assert (page.locator(".tasks a").count(), page.locator(".warning").count()) == (len(outcomes), 0)
    page.locator(".tasks a").first.click()
    expect(page.locator(".verdict")).to_be_visible()
    assert page.locator(".outcome p").first.text_content() in [each.task for each in outcomes]
