"""What follows an action's name: `[{...}]`, `(key=value)`, `[plain text]`, or an `Action Input:`."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from zteam.protocol.limits import Unreadable
from zteam.protocol.literals import Cursor
from zteam.protocol.syntax import (
    ACTION,
    ANSWER,
    BLANK,
    BRACKETS,
    CLOSER,
    COLON,
    END_OF_TURN,
    END_TOKEN,
    INVISIBLE,
    OBSERVATION,
    SPACE,
    THOUGHT,
    lazy,
    lazy_scan,
)
from zteam.protocol.vocabulary import WrittenCall

if TYPE_CHECKING:
    import regex

_QUOTES = ('"', "'", "“", "‘", "「")
_LABEL = rf"[*#> ]{{0,6}}+(?:{OBSERVATION}|{THOUGHT}|{ACTION}|{ANSWER}){COLON}"

_object_start = lazy(rf"{SPACE}*+(?:```\w*+{SPACE}*+|`|\*\*)?(?=[{{｛])")
_object_end = lazy(rf"(?:{SPACE}*+(?:[}},]|`++)){{0,3}}+{SPACE}*+\\?{CLOSER}")
_rest_of_string = lazy(r'"[^\n{]*"\}\]')  # the `}]` just read was inside the argument, as in `print("}]")`
_nothing_more = lazy(rf"{BLANK}*+(?:[.。`*]*+{BLANK}*+$|<|{_LABEL})")
_next_label = lazy(rf"\n{_LABEL}")
_curly_ending = lazy(r'(?r)[:：] ?"[^"“”\[\]{}]++(?P<quote>”)\s*+\}\s*+\]\s*+\Z')
_fenced = lazy(rf"{SPACE}*+```\w*+\n(?P<code>(?s:.*?))\n?```")
# A server that stops on "Observation:" can leave the start of that word behind.
_remnant = lazy(r"(?r)\n(?:Obs(?:e(?:r(?:v(?:a(?:t(?:i(?:on?)?)?)?)?)?)?)?|观察?)\s*+\Z")
# Wherever one of the patterns for an end matches, this cheaper one does.
_possible_end = lazy_scan(rf"\n(?:[^\n:：]{{2,40}}[:：]|```)|Observation:|</answer>|{END_TOKEN}")
_input_end = lazy(rf"\n{_LABEL}|\n```|(?<=\s)Observation:|{END_OF_TURN}")
_answer_end = lazy(
    rf"\n[*#> ]{{0,6}}+(?:(?:{OBSERVATION}|{THOUGHT}){COLON}|{ACTION}{COLON}[^\n\[]{{1,80}}+(?:\[|\nAction Input))"
    rf"|{END_OF_TURN}|</answer>"
)


def read_bracketed(cursor: Cursor, name: str, parameters: Collection[str], cut_off: bool) -> WrittenCall:
    """Read from an opening bracket to the end of the call."""
    opener = cursor.text[cursor.at]
    start = cursor.at = cursor.at + 1
    if cursor.take(_object_start()):
        call = WrittenCall(name, cursor.container() if cut_off else _read_object(cursor))
        if not cursor.take(_object_end()) and (cut_off or not cursor.peek(_nothing_more())):
            cursor.give_up()
        if cursor.peek(_rest_of_string()):
            raise Unreadable("malformed")
        return call

    cursor.skip_gap()
    key, quoted = _first_key(cursor), cursor.sees(*_QUOTES)
    names_parameter = _is_among(key, parameters)
    if key is not None or quoted or len(parameters) != 1:
        try:
            call = _read_list(cursor, name, BRACKETS[opener])
            if names_parameter or (call.form == "literals" and _fits(call, parameters)):
                return call
        except Unreadable:
            if names_parameter:
                raise
    end = cursor.closing_bracket(opener, start)
    text = cursor.text[start:end].strip()
    has_label = _find_end(Cursor(text, cursor.effort), _next_label()) is not None
    if has_label or (quoted and sum(map(text.count, _quotes_like(text[0]))) % 2):
        raise Unreadable("truncated")  # that bracket closes something else
    cursor.at = end + 1
    # An answer is shown as Markdown, so it keeps its fence. A tool wants what is inside.
    if "response" not in parameters and text.count("```") == 2 and (fenced := _fenced().fullmatch(text)):
        text = fenced["code"]
    return WrittenCall(name, positional=[text], form="text") if text else WrittenCall(name, form="literals")


def read_input(cursor: Cursor, name: str, parameters: Collection[str], cut_off: bool) -> WrittenCall:
    """Read what follows `Action Input:`."""
    if cursor.take(_object_start()):
        return WrittenCall(name, cursor.container())
    if fenced := cursor.take(_fenced()):
        return WrittenCall(name, positional=[fenced["code"]], form="text")
    end = _end_of_open_text(cursor, _input_end())
    text = cursor.text[cursor.at : end].strip().strip(INVISIBLE)
    cursor.at = len(cursor.text) if end is None else end
    if (cut_off and end is None) or (parameters and not text) or text.startswith("```"):
        raise Unreadable("truncated")
    if text.startswith("`") and text.endswith("`"):
        text = text.strip("`")
    if not text:
        return WrittenCall(name)
    inner = Cursor(text if text.startswith("[{") else f"[{text}]", cursor.effort)
    if text.startswith(("[{", *_QUOTES)) or _is_among(_first_key(inner.fork(1)), parameters):
        return read_bracketed(inner, name, parameters, cut_off)
    return WrittenCall(name, positional=[text], form="text")


def read_answer(cursor: Cursor, cut_off: bool) -> str:
    """Read what follows `Final Answer:`, which has no closing mark of its own."""
    text = cursor.text[cursor.at : _end_of_open_text(cursor, _answer_end())].strip().strip(INVISIBLE)
    if cut_off or not text:
        raise Unreadable("truncated")
    for wrapper in ("```", "**"):  # opened before the label
        if text.count(wrapper) % 2:
            text = text.removesuffix(wrapper).rstrip()
    return text


def _read_object(cursor: Cursor) -> dict[str, Any]:
    """The last string of a reply may open with a straight quote and close with a curly one, as in `"yes”}]`."""
    start = cursor.at
    try:
        members = cursor.container()
    except Unreadable:
        ending = _curly_ending().match(cursor.text, start)
        cursor.effort.spend(characters=len(cursor.text) - start)
        if not ending:
            raise
        quote = ending.start("quote")
        mended = Cursor(f'{cursor.text[:quote]}"{cursor.text[quote + 1 :]}', cursor.effort, start)
        members = mended.container()
        cursor.at = mended.at
    return dict(members)


def _find_end(cursor: Cursor, pattern: "regex.Pattern[str]") -> int | None:
    at = cursor.at
    while candidate := _possible_end().search(cursor.text, at):
        cursor.effort.spend(0.6)
        if pattern.match(cursor.text, candidate.start()):
            return candidate.start()
        at = candidate.start() + 1
    return None


def _end_of_open_text(cursor: Cursor, pattern: "regex.Pattern[str]") -> int | None:
    end = _find_end(cursor, pattern)
    if end is None and (remnant := _remnant().match(cursor.text, cursor.at)):
        return remnant.start()
    return end


def _read_list(cursor: Cursor, name: str, closer: str) -> WrittenCall:
    call = WrittenCall(name, form="literals")
    cursor.met_unquoted_text = False
    while not cursor.sees(closer):
        if (key := cursor.key()) is not None:
            call.named[key] = cursor.value(closer, keyed=True)
        else:
            call.positional.append(cursor.value(closer))
        if not cursor.comma() and not cursor.sees(closer) and _first_key(cursor) is None:
            cursor.give_up()
    cursor.at += 1
    if cursor.met_unquoted_text:
        call.form = "text"
    return call


def _fits(call: WrittenCall, parameters: Collection[str]) -> bool:
    """With one parameter, `x = 4, y = 9` and `"a", "b"` are its text. `q="a"` is a wrong key, which is kept."""
    if len(parameters) != 1:
        return True
    if call.named:
        return any(isinstance(value, str) for value in (*call.positional, *call.named.values()))
    return len(call.positional) == 1


def _first_key(cursor: Cursor) -> str | None:
    return cursor.fork(cursor.at).key()


def _is_among(key: str | None, parameters: Collection[str]) -> bool:
    return key is not None and any(key.casefold() == name.casefold() for name in parameters)


def _quotes_like(quote: str) -> str:
    return {"“": "“”", "‘": "‘’", "「": "「」"}.get(quote, quote)
