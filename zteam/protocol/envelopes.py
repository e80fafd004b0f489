"""Calls in the JSON and XML wrappers that models learn for native tool calling."""

from collections.abc import Iterable
from typing import Any

from zteam.protocol.limits import MAX_ACTIONS, Effort, TooLarge, Unreadable
from zteam.protocol.literals import Cursor
from zteam.protocol.syntax import SPACE, lazy
from zteam.protocol.vocabulary import Vocabulary, WrittenCall

_ACTION_KEYS = ("action", "action_name", "tool", "tool_name", "function", "function_name", "行动", "动作", "工具")
_NAME_KEYS = (*_ACTION_KEYS, "name", "recipient_name")
_ARGUMENT_KEYS = (
    *("arguments", "args", "parameters", "params", "input", "kwargs", "参数", "输入", "行动输入", "动作输入"),
    *(f"{owner}_{part}" for owner in ("action", "tool") for part in ("input", "args", "arguments", "params")),
)
_WRAPPER_KEYS = (
    "tool_calls",
    "tool_call",
    "function_call",
    "functioncall",
    "calls",
    "actions",
    "command",
    *_ACTION_KEYS,
)
_REMARK_KEYS = ("thought", "thoughts", "reasoning", "reason", "id", "type", "思考")
_RESULT_KEYS = ("result", "output", "observation")

TAG = (
    r"(?:<(?:tool_calls?|function_calls?|tool_use|function(?:call)?|TOOLCALL)>|\[TOOL_(?:CALLS|REQUEST)\]"
    r"|<[|｜](?:python_tag|tool[_▁]calls?(?:[_▁](?:section_)?begin|_start)?|plugin)[|｜]>)"
)
NAMING_TAG = r"(?:<function=|<(?:function|invoke) name=|<｜tool▁sep｜>|<\|channel\|>commentary to=)"

_named_tag = lazy(
    rf"""(?:(?:function)?{NAMING_TAG}["']?)?(?P<name>\w[\w. -]{{0,80}}+)(?::\d++)?["']?"""
    r"(?:>|\[ARGS\]|(?:<\|\w++\|>(?:json)?){1,2}|(?=\s*+(?:\{|<arg_key>|```|</tool_call>)))"
)
_json_start = lazy(rf"{SPACE}*+(?:```\w*+{SPACE}*+)?(?=\{{)")
_another_object = lazy(r"[,;]? ?(?=\{)")
_parameter = lazy(
    r"""\s*+(?:<parameter(?:=| name=)["']?(?P<key>[^<>"']{1,80}+)["']?>\n?(?P<value>(?s:.*?))\n?</parameter>"""
    r"|<arg_key>(?P<key>[^<>]{1,80}+)</arg_key>\s*+<arg_value>(?P<value>(?s:.*?))</arg_value>)"
)
_closing_tag = lazy(r"\s*+</(?:function|invoke|tool_call)>")
_envelope_start = lazy(
    rf"""[\[{{\s]{{1,40}}+["'“]?(?i:{"|".join((*_NAME_KEYS, *_WRAPPER_KEYS, *_REMARK_KEYS))})["'”]?\s*+[:：]"""
)


def read_json(cursor: Cursor, vocabulary: Vocabulary, announced: bool) -> list[WrittenCall]:
    """The calls in the JSON value here: none if it is only data. `announced` says that a tag or label came first."""
    start = cursor.at
    try:
        value = cursor.container()
    except Unreadable:
        cursor.at = start
        if announced or cursor.peek(_envelope_start()):
            raise
        cursor.at += 1
        return []
    calls = _unwrap(value, vocabulary, cursor.effort, announced)
    while calls and cursor.take(_another_object()):
        calls += _unwrap(cursor.container(), vocabulary, cursor.effort, announced)
    return calls


def read_tagged(cursor: Cursor, vocabulary: Vocabulary) -> WrittenCall | None:
    """A call whose name is outside its JSON, as in `<function=name>{...}`, or that has one tag per argument."""
    header = cursor.take(_named_tag())
    if not header:
        return None
    call = WrittenCall(header["name"].strip())
    if cursor.take(_json_start()):
        call.named = cursor.container()
        return call
    parameters = vocabulary.parameters(vocabulary.find(call.name))
    while tag := cursor.take(_parameter()):
        cursor.effort.spend(2)
        parameter = parameters.get(tag["key"])
        # Tags do not tell 3 from "3", so the declared type has to.
        is_text = parameter is None or parameter.annotation in (Any, str, str | None)
        call.named[tag["key"]] = tag["value"] if is_text else _literal_or_text(tag["value"], cursor.effort)
    if not cursor.take(_closing_tag()):
        raise Unreadable("truncated")
    return call


def _literal_or_text(text: str, effort: Effort) -> Any:
    try:
        (value,) = Cursor(f"[{text}]", effort).container()
    except (Unreadable, ValueError):
        return text
    return value


def _unwrap(value: Any, vocabulary: Vocabulary, effort: Effort, announced: bool) -> list[WrittenCall]:
    effort.spend(3)
    if isinstance(value, list):
        calls: list[WrittenCall] = []
        for item in value:
            if not (found := _unwrap(item, vocabulary, effort, announced)):
                break
            calls += found
            if len(calls) > MAX_ACTIONS:
                raise TooLarge
        return calls
    if not isinstance(value, dict):
        return []
    effort.spend(len(value) / 4)
    keys = {key.casefold().replace(" ", "_"): key for key in value}
    name_key = next((key for key in _present(_NAME_KEYS, keys) if isinstance(value[key], str)), None)
    if name_key is None:
        for key in _present(_WRAPPER_KEYS, keys):
            if calls := _unwrap(value[key], vocabulary, effort, announced):
                return calls
    remarks = _present(_REMARK_KEYS, keys)
    rest = {key: item for key, item in value.items() if key != name_key and key not in remarks}
    if name_key is None:
        return _keyed_by_name(rest, vocabulary)

    name = value[name_key]
    if argument_keys := _present(_ARGUMENT_KEYS, keys):
        arguments = value[argument_keys[0]]
        is_definition = isinstance(arguments, dict) and (
            {"type", "properties"} <= arguments.keys() or ("description" in keys and argument_keys == ["parameters"])
        )
        is_record = bool(_present(_RESULT_KEYS, keys))
        return [] if (is_definition or is_record) and not announced else [_with_arguments(name, arguments, effort)]
    # The arguments stand beside the name. So do the fields of a record such as {"name": "Socrates", "born": -470}.
    known = vocabulary.find(name)
    parameters = vocabulary.parameters(known)
    rest |= {key: value[key] for key in remarks if key in parameters}
    fits = _are_parameters(rest, parameters) and (name_key.casefold() != "name" or not parameters)
    return [WrittenCall(name, rest)] if announced or (known and fits and bool(rest) == bool(parameters)) else []


def _keyed_by_name(value: dict[str, Any], vocabulary: Vocabulary) -> list[WrittenCall]:
    """`{"get_weather": {"city": "Oslo"}}`, and `{"final_answer": "..."}`."""
    if len(value) != 1:
        return []
    ((written, arguments),) = value.items()
    name = vocabulary.find(written)
    if name and isinstance(arguments, str) and name.casefold() != written.casefold():
        return [WrittenCall(name, positional=[arguments])]
    if name and isinstance(arguments, dict) and _are_parameters(arguments, parameters := vocabulary.parameters(name)):
        return [WrittenCall(name, arguments)] if arguments or not parameters else []
    return []


def _with_arguments(name: str, arguments: Any, effort: Effort) -> WrittenCall:
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):  # encoded twice, as OpenAI's API does
        cursor = Cursor(arguments.strip(), effort)
        arguments = cursor.container()
        if cursor.at < len(cursor.text):
            raise Unreadable("malformed")
    if isinstance(arguments, dict):
        return WrittenCall(name, arguments)
    if arguments is None or arguments == "":
        return WrittenCall(name)
    if isinstance(arguments, list):
        return WrittenCall(name, positional=arguments)
    return WrittenCall(name, positional=[arguments])


def _present(wanted: Iterable[str], keys: dict[str, str]) -> list[str]:
    return [keys[key] for key in wanted if key in keys]


def _are_parameters(keys: Iterable[str], parameters: Iterable[str]) -> bool:
    return {key.casefold() for key in keys} <= {name.casefold() for name in parameters}
