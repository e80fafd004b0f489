"""Which edits to the user's own files make an evaluation run its tasks again."""

import importlib
import sys
from pathlib import Path

import pytest
from support import agent, call, finish

from zteam import action
from zteam.evaluation import evaluate

FILES = {
    "shop_app.py": """import shop_helper
import shop_marks
SPARE = {"teapot": 10}
UNUSED = 20
def stock():
    from shop_parts import late
    return shop_helper.count() + late.MORE + SPARE["teapot"]
def mark(result, task):
    return shop_marks.MARK
""",
    "shop_helper.py": "from shop_deep import COUNT\ndef count(): return COUNT  # on the shelf",
    "shop_deep.py": "COUNT = 30",
    "shop_marks.py": "MARK = 1",
    "shop_parts/late.py": "from . import later\nMORE = 40",
    "shop_parts/later.py": "LAST = 50",
}


def forget_the_shop():
    for name in [each for each in sys.modules if each.startswith("shop_")]:
        del sys.modules[name]
    importlib.invalidate_caches()


def calls_and_score():
    """Evaluate as a new process would."""
    app = importlib.import_module("shop_app")
    member = agent(call("stock"), finish("3"), actions=[action(app.stock, changes=False)])
    try:
        score = evaluate(member, [{"task": "Count."}], "out", scorer=app.mark).score
    finally:
        forget_the_shop()
    return len(member.llm.prompts), score


@pytest.mark.parametrize(
    ("old", "new", "calls", "score"),
    [
        ("return COUNT", "return 9", 2, 1),
        *((number, "9", 2, 1) for number in ("10", "30", "40", "50")),
        ("20", "9", 0, 1),
        ("on the shelf", "in stock", 0, 1),
        ("MARK = 1", "MARK = 0", 0, 0),
    ],
)
def test_only_an_edit_to_what_a_tool_uses_runs_it_again(old, new, calls, score, monkeypatch, capsys):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(Path.cwd())
    Path("shop_parts").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    assert calls_and_score() == (2, 1)
    for name, text in FILES.items():
        Path(name).write_text(text.replace(old, new))
    assert calls_and_score() == (calls, score)
    assert ("Reusing the stored runs of 1 of 1" in capsys.readouterr().err) == (not calls)
