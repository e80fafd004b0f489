"""The grammar of an agent's reply, in GBNF, for servers that can enforce one.

llama.cpp ignores a grammar that it cannot read, without a word. So rule names have no underscore, repeats stay
small, and replies are parsed and validated all the same. vLLM reads any digit after a hex escape as part of it.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import STARTS_IN_CHINESE
from zteam.actions.inner import INNER_ACTIONS, ThinkAct
from zteam.actions.parameters import Signature, signature_of

_JSON = r"""
string ::= "\"" char* "\""
text ::= "\"" char+ "\""
words ::= "\"" [^"\\0-9\x00-\x1F]{1,300} "\""
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
integer ::= "-"? ("0" | [1-9] [0-9]{0,18})
number ::= integer ("." [0-9]{1,18})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
array ::= "[" (value (comma value)*)? "]"
object ::= "{" (string ": " value (comma string ": " value)*)? "}"
value ::= string | number | boolean | "null" | array | object
sum ::= [0-9(] [0-9 +*/().^%-]{0,200}
comma ::= "," " "?"""
_LONGEST_THOUGHT = 400


def reply_grammar(
    actions: Sequence[BaseAction], *, chinese: bool = False, figures: bool = True, long_thought: bool = False
) -> str:
    """One action, after a thought if the agent has Think. A thought that starts in Chinese keeps the reply Chinese."""
    # Held to a string where it wants a bare number, a model writes ">72".
    calls = [_call(each, "(text | number)" if figures else "words") for each in actions if each is not ThinkAct]
    start = r"[\u4e00-\u9fff]" if chinese else r"[^\n\[ ]"
    longest = _LONGEST_THOUGHT * (3 if long_thought else 1)
    # Kept from acting on the thought's own line, a model rambles until the thought is cut off.
    thought = rf'"Thought: " {start} [^\n\[]{{0,{longest}}} [\n ] ' if ThinkAct in actions else ""
    return f'root ::= {thought}"Action: " ({" | ".join(calls)}){_JSON}'


def choice_grammar(choices: Iterable[str], lead_ins: Sequence[str]) -> str:
    """Denied the words that it wants to start with, a small model picks a name at random. So those are allowed."""
    spellings = dict.fromkeys(each for name in choices for each in (name, name[0].upper() + name[1:]))
    start = f"({' | '.join(map(_literal, lead_ins))})? " if lead_ins else ""
    return f'root ::= {start}({" | ".join(map(_literal, spellings))}) "."?'


def _call(action: BaseAction, answer: str) -> str:
    signature = signature_of(action)
    if action in INNER_ACTIONS:
        arguments = " ".join((_literal('{"response": '), answer, '"}"'))
    elif signature.takes_others:
        arguments = "object"
    else:
        arguments = f'"{{" {_pairs(signature)} "}}"'
    return f'{_literal(action.action_name + "[")} {arguments} "]"'


def _pairs(signature: Signature) -> str:
    required: list[str] = []
    optional: list[str] = []
    for each in signature.parameters.values():
        value = _value(each.schema)
        if value in ("string", "value"):  # a model that is about to write a bare 2 * 3 would be left with ">2 * 3"
            value = f"({value} | sum)"
        pair = f"{_literal(json.dumps(each.name, ensure_ascii=False) + ': ')} {value}"
        (required if each.required and not signature.guessed else optional).append(pair)
    if required:
        return ' ", " '.join(required) + "".join(f' (", " {pair})?' for pair in optional)
    if not optional:
        return ""
    starts = (
        " ".join([first, *(f'(", " {pair})?' for pair in optional[at + 1 :])]) for at, first in enumerate(optional)
    )
    return f"({' | '.join(starts)})" + "?" * (not signature.guessed)


def _value(schema: Any) -> str:
    match schema:
        case {"enum": list(values)} if values:
            return f"({' | '.join(_literal(json.dumps(value, ensure_ascii=False)) for value in values)})"
        case {"pattern": pattern} if pattern == STARTS_IN_CHINESE:
            return r'"\"" [\u4e00-\u9fff] char* "\""'
        case {"anyOf": list(options)}:
            return f"({' | '.join(map(_value, options))})"
        case {"type": "array", "items": items}:
            return f'"[" ({_value(items)} (comma {_value(items)})*)? "]"' if "items" not in items else "array"
        case {"type": "null"}:
            return '"null"'
        case {"type": "string" | "integer" | "number" | "boolean" | "array" | "object" as kind}:
            return str(kind)
    return "value"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
