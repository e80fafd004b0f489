"""Making a run to look at, and finding what a reader sees of it."""

from pathlib import Path

import pytest

from zteam import cassette

DESKTOP, PHONE = 1280, 390
HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $data \u2028 😀'

at_both_widths = pytest.mark.parametrize("width", [DESKTOP, PHONE])

_IS_SEEN = """(each) => {
  const { left, top, width, height } = each.getClientRects()[0];
  return each.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}"""


def record(name, run, task="先有鸡还是先有蛋？"):
    with cassette(path := Path(f"{name}.jsonl"), "record"):
        run(task)
    return path


def row_named(page, name):
    return page.locator("details", has=page.locator(".label b").get_by_text(name, exact=True)).first


def opened(page, name):
    row = row_named(page, name)
    row.locator("summary").click()
    row.locator(".body").wait_for()
    return row


def names(page):
    return page.locator("details:not([hidden]) .label b").all_text_contents()


def is_seen(locator):
    """Whether it is in the window, and neither clipped nor under anything else."""
    return locator.evaluate(_IS_SEEN)


def seconds_spent(page, agent, column):
    head, *lines = (each.locator("th, td").all_text_contents() for each in page.locator(".costs tr").all())
    number, unit = next(each for each in lines if each[0] == agent)[head.index(column)].split()
    return float(number) / (1000 if unit == "ms" else 1)
