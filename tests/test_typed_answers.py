import datetime
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field, RootModel, field_validator
from support import agent, call, chat, finish, last_observation, manager, team

from zteam import LLM, BaseAgent, ConfigError, cassette, durable, modes


class Line(BaseModel):
    item: str
    count: int = Field(gt=0)


class Order(BaseModel):
    lines: list[Line]
    due: datetime.date
    speed: Literal["slow", "fast"] = Field("slow", description="How to ship it")


DATA = {"lines": [{"item": "茶壶", "count": 2}], "due": "2027-01-05"}
ORDER = Order.model_validate(DATA)


@pytest.mark.parametrize(
    "reply",
    [call("Finish", **DATA), finish(DATA), finish(ORDER.model_dump_json()), f"Final Answer: {ORDER.model_dump_json()}"],
)
def test_the_output_is_an_instance(reply):
    result = agent(reply, output=Order).run("go")
    assert result.output == ORDER == Order.model_validate_json(result.answer)


def test_an_invalid_answer_is_an_observation():
    worker = agent(call("Finish", lines=[{"item": "x", "count": 0}]), call("Finish", **DATA), output=Order)
    assert worker.run("go").output == ORDER
    assert "lines.0.count: Input should be greater than 0; due: Field required" in last_observation(worker)


def test_a_misnamed_field_is_not_dropped_and_prose_gets_the_typed_form():
    worker = agent("It is due soon.", call("Finish", **DATA, pace="fast"), call("Finish", **DATA), output=Order)
    assert worker.run("go").output == ORDER
    assert "it has no field pace" in last_observation(worker) and '"response"' not in worker.llm.prompts[-1]


def test_an_answer_that_stays_invalid_is_no_answer():
    boss = manager(call("a", Task="hi"), finish("prose"), repeat=True, team=[chat("a")], output=Order)
    result = boss.run("go")
    assert (result.answer, result.output, result.stop_reason) == (None, None, "invalid_output")


def test_it_passes_through_a_team_and_a_replay():
    def flow(*script):
        return team([chat("first"), agent(*script, output=Order)], modes.sequential())

    with cassette("run.jsonl", "record"):
        assert flow(call("Finish", **DATA)).run("go").output == ORDER
    with cassette("run.jsonl"):
        assert flow().run("go").output == ORDER


def test_a_root_model_and_a_field_named_response():
    class Reply(BaseModel):
        response: int

    assert agent(finish([1, "2"]), output=RootModel[list[int]]).run("go").output.root == [1, 2]
    assert agent(finish("4"), output=Reply).run("go").output == Reply(response=4)


def test_the_model_sees_the_fields_and_is_held_to_them(server):
    server.models, server.replies = [{"id": "m", "owned_by": "llamacpp"}], [call("Finish", **DATA)]
    assert BaseAgent("a", "r", LLM(base_url=server.url), output=Order).run("go").output == ORDER
    request = server.requests[0]
    assert 'list of {"item": string, "count": integer}' in request["messages"][0]["content"]
    assert r"\"due\": " in request["grammar"] and "response" not in request["grammar"]


@pytest.mark.parametrize("output", [{"type": "object"}, ConfigError, 3])
def test_output_must_be_a_type_that_json_can_hold(output):
    with pytest.raises(ConfigError, match="output"):
        agent(output=output)


@dataclass
class Refusal:
    why: str


class Line(BaseModel):
    item: str

    @field_validator("item")
    @classmethod
    def is_stocked(cls, item, info):
        assert item in (info.context or [item]), "not in stock"
        return item


@pytest.mark.parametrize(
    ("output", "reply", "expected"),
    [
        (list[Line] | Refusal, call("Finish", response=[{"item": "tea"}]), [Line(item="tea")]),
        (list[Line] | Refusal, call("Finish", why="No."), Refusal("No.")),
        (list[Line], 'Here it is:\n```json\n[{"item": "tea"}]\n```', [Line(item="tea")]),
        (list[int], call("Finish", response="[1, 2]"), [1, 2]),
        (Refusal, '{"why": "No."}', Refusal("No.")),
        (int, "0", 0),
        (str, call("Finish", response="12"), "12"),
    ],
)
def test_any_type_bare_or_fenced_and_from_a_stored_run(output, reply, expected):
    worker = agent(reply, output=output)
    with durable.Runs() as runs:
        assert runs.run(worker, "Go.", id="r").output == runs.get("r").result.output == expected


def test_validators_get_the_context_and_the_last_invalid_answer_is_kept():
    result = agent(call("Finish", item="gin"), repeat=True, output=Line).run("Go.", context=["tea"])
    assert (result.stop_reason, result.metadata["last_answer"]) == ("invalid_output", '{"item": "gin"}')
    assert "not in stock" in result.metadata["error"]


def test_a_stored_answer_is_validated_once_and_with_its_context():
    class Price(BaseModel):
        cents: Annotated[int, AfterValidator(lambda value, info: value * info.context)]

    worker = agent(call("Finish", cents=3), output=Price)
    with durable.Runs() as runs:
        outputs = [runs.run(worker, "Go.", id="r", context=100).output for _ in range(2)]
        assert [each.cents for each in (*outputs, runs.get("r").result.output)] == [300] * 3


def test_a_misnamed_field_in_a_list_is_no_answer():
    assert not agent('[{"item": "tea", "Count": 2}]', repeat=True, output=list[Line]).run("Go.").completed


def test_a_misnamed_field_of_a_nested_model_does_not_get_its_default():
    class Line(BaseModel):
        item: str
        count: int = 1

    class Order(BaseModel):
        lines: list[Line] | None

    replies = [call("Finish", lines=[{"item": "mug", name: 3}]) for name in ("quantity", "count")]
    clerk = agent(*replies, output=Order)
    assert clerk.run("Go.").output.lines == [Line(item="mug", count=3)]
    assert "it has no field quantity" in last_observation(clerk)
