"""Arithmetic without `eval`, at a bounded cost."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from zteam.actions.base import BaseAction
from zteam.commons.replay_keys import PromptText

MAX_LENGTH = 1000
_MAX_BITS = 4000

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FROM_MATH = ("sqrt", "log", "log2", "log10", "exp", "sin", "cos", "tan", "floor", "ceil")
_FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(math, name) for name in _FROM_MATH} | {
    "abs": abs,
    "round": lambda number, *digits: round(number, *(max(-400, min(each, 400)) for each in digits)),
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "sum": lambda *numbers: sum(numbers),
}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "²": "**2", "³": "**3", "$": "", "¥": "", "€": ""})
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_PERCENT = re.compile(r"(?<![\d.])(\d[\d.]*+)%(?!\s*[\w(.])")
_HELP = f"Use numbers, + - * / // % ** and {', '.join(_FUNCTIONS)}."


class Calculator(BaseAction):
    """Lets an agent work out an arithmetic expression, such as `round(100000 * 1.15^5)`.

    This tool does not use `eval`. It takes up to 1,000 characters, and refuses whole numbers of more than 4,000 bits.
    """

    changes = False
    _may_go_unused = True

    def __init__(self) -> None:
        super().__init__(
            "Calculator",
            PromptText("Work out an arithmetic expression."),
            {"expression": PromptText("numbers, + - * / ** ( ) and functions such as sqrt")},
        )

    def __call__(self, expression: str) -> str:
        """Work out an expression, and return its value as text. It raises `ValueError` if it cannot read it.

        Args:
            expression: Numbers, `+ - * / // % **`, brackets, `pi`, `e` and functions such as `sqrt` and `round`.
        """
        if len(expression) > MAX_LENGTH:
            raise ValueError(f"The expression is longer than {MAX_LENGTH} characters.")
        text = unicodedata.normalize("NFKC", expression.translate(_SPELLINGS)).translate(_SPELLINGS)
        text = _PERCENT.sub(r"(\1/100)", " ".join(text.replace("math.", "").rstrip("= ").split()))
        if _THOUSANDS.search(text) and re.search(r"(min|max|sum|log) ?\(", text) and ", " not in text:
            raise ValueError(
                "A comma could separate thousands or arguments here. Put a space after each argument's comma."
            )
        text = _THOUSANDS.sub("", text)
        try:
            value = _evaluate(ast.parse(text, mode="eval").body)
        except (SyntaxError, RecursionError, MemoryError, TypeError):
            raise ValueError(f"That is not an arithmetic expression. {_HELP}") from None
        except OverflowError:
            raise ValueError("The result is too large.") from None
        return str(value) if isinstance(value, int) else f"{value:.15g}"


def _evaluate(node: ast.expr) -> int | float:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            pass
        case ast.Name(id=name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(op=sign) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_evaluate(node.operand))
        case ast.BinOp(op=operation) if type(operation) in _OPERATORS:
            left, right = _evaluate(node.left), _evaluate(node.right)
            if isinstance(operation, ast.Pow) and abs(left) > 1 and right * math.log2(abs(left)) > _MAX_BITS:
                raise OverflowError
            value = _OPERATORS[type(operation)](left, right)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            numbers = arguments[0].elts if len(arguments) == 1 and isinstance(arguments[0], ast.List) else arguments
            value = _FUNCTIONS[name](*map(_evaluate, numbers))
        case _:
            raise ValueError(f"{ast.unparse(node)[:40]} is not a number. {_HELP}")
    if isinstance(value, complex):
        raise ValueError("The result is not a real number.")
    if value.bit_length() > _MAX_BITS if isinstance(value, int) else not math.isfinite(value):
        raise OverflowError
    return value
