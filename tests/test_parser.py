"""What a reading reports, the limits, and properties that hold for any input."""

from datetime import date
from types import SimpleNamespace
from typing import Any

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_parser_cases import ACTIONS, Documented

from zteam.commons import AgentAct
from zteam.protocol import Reading, format_action, parse_actions, read_reply, strip_reasoning
from zteam.protocol.limits import MAX_ACTIONS, MAX_CHARACTERS, MAX_DEPTH

SUM = 'Calculator[{"expression": "1+1"}]'
ADDITION = AgentAct(name="Calculator", params={"expression": "1+1"})


@pytest.mark.parametrize(
    ("text", "thought"),
    [
        (SUM, ""),
        (f"Thought: Add them.\nAction: {SUM}", "Add them."),
        (f"**Thought:** Add\nthem. Action: {SUM}", "Add\nthem."),
        (f"思考：相加。\n行动：{SUM}", "相加。"),
        (f"<think>secret</think>I will add.\n```\n{SUM}\n```\nDone.", "I will add."),
        (f"Sure.\n<think>secret</think>\n{SUM}", "Sure."),
        (f"Let me add. {SUM}", "Let me add."),
        ("Thought: Easy.\nFinal Answer: 2", "Easy."),
        ("Thought: No idea.", "No idea."),
    ],
)
def test_thought(text: str, thought: str) -> None:
    assert read_reply(text, ACTIONS).thought == thought


def test_prose_has_no_reasoning_or_end_tokens() -> None:
    reading = read_reply("<think>a</think> Which city?\n<think>b</think><|im_end|>", ACTIONS)
    assert (reading.prose, reading.problem) == ("Which city?", "prose")


@pytest.mark.parametrize(
    ("text", "count", "problem"),
    [
        (SUM, 1, ""),
        (f"{SUM}\nFinish[2]", 1, ""),
        ("Think[a b]\nPlan[c d]\nFinish[2]", 3, ""),
        (" \ufeff", 0, "empty"),
        ("<think>hmm</think></s>", 0, "empty"),
        ("Action: None", 0, "prose"),
        ('Finish[{"response": "a', 0, "truncated"),
        ('Finish[{"resp', 0, "truncated"),
        ('add[{"a": 1, "b', 0, "truncated"),
        ('get_weather[{"days": 1, "city"', 0, "truncated"),
        ("get_weather[{“days”: true, “ci", 0, "truncated"),
        (f"{SUM} Finish[{{", 1, "truncated"),
        ('Finish[{"response" "a"}]', 0, "malformed"),
        ("Action: get_weather[Oslo]", 0, "malformed"),
        (f"{SUM}\nfly[{{}}]", 1, "unknown"),
        ('Action: fly[{"to" "Rome"}]', 0, "unknown"),
    ],
)
def test_problem(text: str, count: int, problem: str) -> None:
    reading = read_reply(text, ACTIONS)
    assert (len(reading.acts), reading.problem) == (count, problem)
    assert (reading.unknown is not None) == (problem == "unknown")


@pytest.mark.parametrize(
    "text",
    [
        'fly[{"to": "Rome"}]',
        'Action: fly(to="Rome")',
        'Action: fly\nAction Input: {"to": "Rome"}',
        '{"name": "fly", "arguments": {"to": "Rome"}}',
        'Call[{"agent": "fly", "to": "Rome"}]',
    ],
)
def test_unknown_call_keeps_its_params(text: str) -> None:
    assert read_reply(text, ACTIONS).unknown == AgentAct(name="fly", params={"to": "Rome"})


@pytest.mark.parametrize(
    "text",
    [
        'Finish[{"response": "2”}]',
        SUM[:-1],
        "Final Answer: 2",
        "Action: Calculator\nAction Input: 1",
        "Action: list_files",
    ],
)
def test_open_ended_calls_do_not_count_when_cut_off(text: str) -> None:
    assert parse_actions(text, ACTIONS)
    reading = read_reply(text, ACTIONS, cut_off=True)
    assert (reading.acts, reading.problem) == ([], "truncated")


def test_closed_calls_count_when_cut_off() -> None:
    assert read_reply(f"{SUM}\n{SUM[:-1]}", ACTIONS, cut_off=True).acts == [ADDITION]


@pytest.mark.parametrize(
    "name", ["math.sum", "Data Analyst", "Dr. O'Neil", "3d-render", "_hidden", "数据 分析", "Tool"]
)
@pytest.mark.parametrize("text", ['§[{"Task": "x"}]', '1. §[{"task": "x"}]', "Action: §\nAction Input: x"])
def test_unusual_names(name: str, text: str) -> None:
    acts = parse_actions(text.replace("§", name), iter([SimpleNamespace(name=name)]))
    assert acts == [AgentAct(name=name, params={"Task": "x"})]


def test_exact_case_wins() -> None:
    actions = [Documented("find", "Q", "q"), Documented("Find", "q")]
    acts = parse_actions('Find[{"Q": 1}]\nfind[{"Q": 1}]\nFind[{"Q": 1, "q": 2, "other": "3"}]', actions)
    assert [(act.name, act.params) for act in acts] == [
        ("Find", {"q": 1}),
        ("find", {"Q": 1}),
        ("Find", {"Q": 1, "q": 2, "other": "3"}),
    ]


def test_own_actions_replace_implied_ones() -> None:
    actions = [Documented("Finish", "answer"), Documented("Call", "agent", "Task"), SimpleNamespace(name="Plato")]
    assert parse_actions("Final Answer: 2", actions)[0].params == {"answer": "2"}
    assert parse_actions('Call[{"agent": "Plato", "Task": "x"}]', actions)[0].name == "Call"


def test_format_action() -> None:
    act = AgentAct(name="孔子", params={"Task": "仁\n", "on": date(2020, 1, 2)})
    assert format_action(act) == '孔子[{"Task": "仁\\n", "on": "2020-01-02"}]'
    act = AgentAct(name="f", params={"by_day": {date(2020, 1, 2): 1}})
    assert format_action(act) == 'f[{"by_day": {"2020-01-02": 1}}]'


@pytest.mark.parametrize(
    ("text", "visible", "reasoning"),
    [
        ("<think>\na\n</think>\n\nb", "b", "a"),
        ("<think>a</think><think>b</think>c", "c", "a\n\nb"),
        (" <think>a", "", "a"),
        ("a\n</think>\nb", "b", "a"),
        ("想好了。</think>你好", "你好", "想好了。"),
        ("<think>a</think>Close it with </think> then.", "Close it with </think> then.", "a"),
    ],
)
def test_reasoning_is_split_off(text: str, visible: str, reasoning: str) -> None:
    assert strip_reasoning(text) == (visible, reasoning)


@pytest.mark.parametrize(
    "text",
    [
        " 1 < 2 \n",
        "It ends at the </think> tag.",
        "The closing tag is </think>",
        "Write `</think>`\nto close it.",
        "推理以</think>结束。",
        "Like so:\n```\n</think>\n```",
        "Like so: <think>a.</think>\nThat is all.",
        'Finish[{"response": "a.</think>\nb"}]',
        "Finish[a.</think>B]",
    ],
)
def test_mentioned_tags_are_left_alone(text: str) -> None:
    assert strip_reasoning(text) == (text, "")


def nested(depth: int, key: str) -> str:
    return f"Finish[{{{key}: {'[' * (depth - 1)}{']' * (depth - 1)}}}]"


@pytest.mark.parametrize(
    ("within", "beyond"),
    [
        (SUM.ljust(MAX_CHARACTERS), SUM.ljust(MAX_CHARACTERS + 1)),
        (f"{SUM}\n" * MAX_ACTIONS, f"{SUM}\n" * (MAX_ACTIONS + 1)),
        (nested(MAX_DEPTH, '"a"'), nested(MAX_DEPTH + 1, '"a"')),
        (nested(MAX_DEPTH, "a"), nested(MAX_DEPTH + 1, "a")),
        (nested(2, '"a"'), nested(100_000, '"a"')),
        (f'Finish[{{"a": {"9" * 400}}}]', f'Finish[{{"a": {"9" * 5000}}}]'),
        (f"Finish[{{a: {'9' * 400}}}]", f"Finish[{{a: {'9' * 5000}}}]"),
        (
            "Some prose (with a remark): see [1].\nAnd a plain line of about the same length.\n" * 12_000 + SUM,
            "[" * 10**6,
        ),
    ],
    ids=["size", "actions", "depth", "repaired depth", "recursion", "digits", "repaired digits", "effort"],
)
def test_limits(within: str, beyond: str) -> None:
    assert parse_actions(within, ACTIONS)
    assert read_reply(beyond, ACTIONS) == Reading(problem="too_large")


@pytest.mark.parametrize(
    "holder", [f"§{SUM}", 'Finish[{"response": "§"}]', "Finish[§]", "Final Answer: §", f"<think>§</think>{SUM}"]
)
@pytest.mark.parametrize(
    "line",
    [
        "The **old** ferry[1][2], named `Ada`, still sails (see https://example.org/ferry) when the sea is calm.\n",
        "There is one catch: tickets (sold at the pier) go quickly, as the guide warns [2].\n",
        "As the survey[3] shows, the crossing takes about two hours when the sea is calm.\n",
    ],
    ids=["markdown", "colon", "citation"],
)
def test_a_megabyte_of_honest_text_is_read(holder: str, line: str) -> None:
    assert len(parse_actions(holder.replace("§", line * (10**6 // len(line))), ACTIONS)) == 1


FRAGMENTS = [
    *"[](){}\"'\\,:= \n`*“”【】：1a",
    *("}]", '"}]', "```", '"""', "\\u", "\r", "\ud83d", "C:\\new", "True", "<|im_end|>", "<think>", ".</think>"),
    *("Finish", "Finish[", "list_files[]", "get_weather(", 'Call[{"agent": ', SUM, '{"name": ', '"arguments": '),
    *("Action: ", "Action Input: ", "Observation: ", "Final Answer: ", "<tool_call>", "<function=", "<parameter=a>"),
]
tricky_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=12).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | tricky_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tricky_text, inner, max_size=3),
    max_leaves=5,
)
json_params = st.dictionaries(tricky_text.filter(lambda key: "\ud83d" not in key), json_values, max_size=3)
seeded = settings(derandomize=True, deadline=None, database=None)


@seeded
@given(json_params)
@example({"code": "C:\new\table", "path": "C:\\new\\table"})
def test_format_then_parse_is_the_identity(params: dict[str, Any]) -> None:
    act = AgentAct(name="run_python", params=params)
    assert parse_actions(format_action(act), ACTIONS) == [act]


@settings(seeded, max_examples=25)
@given(json_params)
@example({"a": "x", "}]\x00": ["y", "]}]"]})
@example({"a": "x.</think>Finish[1]"})
def test_no_prefix_is_completed_into_something_else(params: dict[str, Any]) -> None:
    act = AgentAct(name="run_python", params=params)
    text = format_action(act)
    for end in range(len(text)):
        if "”" not in text[:end]:  # `"a”}]` is taken for a closed call, unless the server reports the cut
            assert parse_actions(text[:end], ACTIONS) in ([], [act])
        assert read_reply(text[:end], ACTIONS, cut_off=True).acts == []


@settings(seeded, max_examples=400)
@given(tricky_text, st.booleans())
def test_any_reply_gives_acts_or_a_problem(text: str, cut_off: bool) -> None:
    reading = read_reply(text, ACTIONS, cut_off=cut_off)
    assert reading.acts or reading.problem
    assert strip_reasoning(text)[0] in text
