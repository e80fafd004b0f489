"""Two runs side by side."""

from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT, add, agent, call, finish

from pages.looking import HOSTILE, at_both_widths, is_seen, record
from zteam import Budget, LLMError, action, cassette


def sentences(page):
    return page.locator(".difference h3").all_text_contents()


def reading(result):
    return agent(call("read"), finish("Done."), actions=[action(lambda: result, name="read")])


def test_two_runs_open_where_they_part(view):
    for name, second in (("a", 2), ("b", 3)):
        with cassette(f"{name}.jsonl", "record"):
            agent(f"Thought: {name}\n" + call("add", a=1, b=1), call("add", a=second, b=1), finish("x"), actions=[add])(
                "Add."
            )
    page = view(Path("a.jsonl"), "b.jsonl")
    assert page.locator("details[open] .label b").all_text_contents() == ["Step 2", "Step 2"]
    assert "did the same" in view(Path("a.jsonl"), "a.jsonl").text_content("#notice")


@at_both_widths
def test_unrelated_runs_say_that_their_tasks_and_agents_differ(view):
    page = view(ROOT / "fixtures/demos/office.jsonl", ROOT / "fixtures/demos/debate.jsonl")
    assert sentences(page) == ["The tasks differ.", "Different agents took part."]
    assert page.locator(".difference pre").nth(2).text_content() == "manager, researcher, accountant"


@at_both_widths
def test_a_late_word_of_a_role_is_marked_though_the_runs_did_the_same(view):
    roles = {word: "You answer at length. " * 30 + f"Be {word} about it." for word in ("kind", "blind")}
    page = view(*(record(word, agent(finish("Hi."), role=role)) for word, role in roles.items()))
    assert sentences(page) == ["The prompts differ."]
    for place in (".difference", ".prompt"):
        assert page.locator(f"{place} mark").all_text_contents() == ["kind", "blind"]
    assert all(map(is_seen, page.locator(".difference mark").all()))


@at_both_widths
def test_a_late_word_of_a_long_result_is_marked_and_both_values_are_in_view(view):
    lines = "".join(f"Order {number} has been sent.\n" for number in range(77))
    page = view(*(record(word, reading(f"{lines}Order 77 is {word} today.\nThe end.")) for word in ("late", "lost")))
    assert sentences(page) == ["They part where the results differ."]
    assert page.locator(".difference h2").first.text_content() == "late.jsonl, read of worker, line 78"
    for place in (".difference", ".result"):
        assert page.locator(f"{place} mark").all_text_contents() == ["late", "lost"]
    assert all(map(is_seen, page.locator(".difference mark").all()))


@pytest.mark.parametrize(
    ("results", "marked"),
    [
        (("订单已经发货了", "订单已经退货了"), ["发", "退"]),
        (("Costs 1250 now", "Costs 1350 now"), ["1250", "1350"]),
        (("One.", "One.\nTwo."), ["", "\nTwo."]),
        (("😀", "😁"), ["😀", "😁"]),
        (("", HOSTILE), [HOSTILE]),
    ],
)
def test_the_mark_covers_whole_words_and_characters(view, results, marked):
    page = view(*(record(name, reading(result)) for name, result in zip("ab", results, strict=True)))
    assert page.locator(".difference mark").all_text_contents() == marked


@at_both_widths
def test_a_run_that_was_stopped_or_crashed_is_named_with_the_reason(view):
    def adding(last):
        return agent(call("add", a=1, b=2), last, actions=[add])

    def crash(task):
        with suppress(LLMError):
            adding(LLMError("The server is down.")).run(task)

    whole = record("whole", adding(finish("3")))
    page = view(whole, record("broken", crash))
    assert sentences(page)[0] == "whole.jsonl gave an answer, and broken.jsonl broke off."
    assert "The server is down." in page.locator(".difference pre").nth(1).text_content()
    page = view(record("short", lambda task: adding(finish("3")).run(task, budget=Budget(model_calls=1))), whole)
    assert sentences(page) == [
        "short.jsonl was stopped by its budget, and whole.jsonl gave an answer.",
        "They part where short.jsonl ends and whole.jsonl goes on.",
    ]
    assert "budget of model calls" in page.locator(".difference pre").first.text_content()
