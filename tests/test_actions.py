import datetime
import enum
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from zteam import BaseAction, ConfigError, action
from zteam.actions.parameters import BadArguments, signature_of
from zteam.prompts.signatures import show_action


def google(city: str):
    """Get the weather.

    Args:
        city: Where to
            look.

    Returns:
        A forecast.
    """


def sphinx(city: str):
    """Get the weather.

    :param city: Where to look.
    """


def numpy(city: str):
    """Get the weather.

    Parameters
    ----------
    city : str
        Where to look.
    """


def annotated(city: Annotated[str, "Where to look."]):
    """Get the weather."""


def with_field(city: "Annotated[str, Field(description='Where to look.')]"):
    """Get the weather."""


@pytest.mark.parametrize("function", [google, sphinx, numpy, annotated, with_field])
def test_descriptions_come_from_the_function(function):
    made = action(function)
    assert (made.action_name, made.action_desc) == (function.__name__, "Get the weather.")
    assert made.params_doc == {"city": "Where to look."}


class Seat(BaseModel):
    row: int


class Meal(enum.Enum):
    FISH = "鱼"


@action(name="book", description="Book it.")
def booking(
    day: datetime.date, code: str, seats: list[Seat], meal: Meal, size: Literal[1, 2] = 1, n: int = Field(3, gt=0)
):
    return day, code


GIVEN = {"day": "2026-01-02", "code": 7, "seats": [{"row": "4"}], "meal": "鱼"}


def test_arguments_are_coerced():
    wanted = {"day": datetime.date(2026, 1, 2), "code": "7", "seats": [Seat(row=4)], "meal": Meal.FISH, "n": 3}
    assert signature_of(booking).bind(GIVEN) == wanted


@pytest.mark.parametrize(("wrong", "named"), [({"n": 0}, "greater than 0"), ({"seats": [{}]}, "seats.0.row")])
def test_invalid_arguments_are_named(wrong, named):
    with pytest.raises(BadArguments, match=named):
        signature_of(booking).bind(GIVEN | wrong)


def test_the_model_sees_the_types():
    assert show_action(booking) == (
        '- book[{"day": <date as YYYY-MM-DD>, "code": <string>, "seats": <list of {"row": integer}>, '
        '"meal": <"鱼">, "size": <optional 1 or 2>, "n": <optional integer>}] Book it.'
    )


def test_the_function_can_still_be_called():
    assert booking(1, 2, 3, 4) == (1, 2)


def test_a_hint_that_cannot_be_resolved_spoils_no_other():
    def tool(a: "Missing", b: "int"):  # noqa: F821
        pass

    assert signature_of(action(tool)).bind({"a": "1", "b": "2"}) == {"a": "1", "b": 2}


def test_a_nameless_function_is_refused():
    with pytest.raises(ConfigError, match="name="):
        action(lambda: 1)


def test_params_doc_is_prose_beside_a_real_signature():
    class Today(BaseAction):
        def __call__(self):
            return "Friday"

    today = Today("today", "The day.", {"None": "no input is needed"})
    assert signature_of(today).bind({"None": ""}) == {}
    assert show_action(today) == "- today[{}] The day."


def test_params_doc_stands_in_for_kwargs():
    class Loose(BaseAction):
        def __call__(self, **kwargs):
            return kwargs

    loose = signature_of(Loose("loose", "", {"query": "what", "limit": "how many"}))
    assert loose.bind({"query": "x"}) == {"query": "x"}
    with pytest.raises(BadArguments, match='no parameter "q"'):
        loose.bind({"q": "x"})
