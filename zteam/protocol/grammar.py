"""The grammar of an agent's reply, in GBNF, for servers that can enforce one.

llama.cpp ignores a grammar that it cannot read, without a word. So rule names have no underscore, repeats stay
small, and replies are parsed and validated all the same. vLLM reads any digit after a hex escape as part of it.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACTIONS, ThinkAct
from zteam.actions.parameters import signature_of

_JSON = r"""
string ::= "\"" char* "\""
text ::= "\"" char+ "\""
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
integer ::= "-"? ("0" | [1-9] [0-9]{0,79})
number ::= integer ("." [0-9]{1,24})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (value (comma value)*)? "]"
object ::= "{" (string ": " value (comma string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object
sum ::= [0-9(] [0-9 +*/().^%-]{0,200}
day ::= [0-9]{4} "-" [0-9]{2} "-" [0-9]{2}
clock ::= [0-9]{2} ":" [0-9]{2} (":" [0-9]{2} ("." [0-9]{1,9})?)? ("Z" | [+-] [0-9]{2} ":" [0-9]{2})?
comma ::= "," " "?"""
_FORMATS = {"date": "day", "time": "clock", "date-time": "day ([T ] clock)?"}
LONGEST_THOUGHT = 401
# Kept from acting on the thought's own line, a model rambles until the thought is cut off.
_THOUGHT = rf'"Thought: " [^\n\[ ] [^\n\[]{{0,{LONGEST_THOUGHT - 1}}} [\n ] '
_MOST_TRACKED = 5  # of an object's keys. The rules for each key once, in any order, double with each


def reply_grammar(actions: Sequence[BaseAction], needs_thought: bool = True, others: Sequence[str] = ()) -> str:
    """One action, after a thought if the agent has Think. Those named in `others` may have any arguments."""
    rules = _Rules()
    calls = " | ".join(rules.call(each) for each in actions if each is not ThinkAct)
    calls += f' | ({" | ".join(map(_literal, others))}) "[" object "]"' if others else ""
    named = "".join(f"\n{name} ::= {body}" for body, name in rules.names.items())
    thought = _THOUGHT if needs_thought else f"({_THOUGHT})? "
    return f'root ::= {thought * (ThinkAct in actions)}"Action: " ({calls}){named}{_JSON}'


def choice_grammar(choices: Iterable[str], lead_ins: Sequence[str]) -> str:
    """Denied the words that it wants to start with, a small model picks a name at random. So those are allowed."""
    spellings = dict.fromkeys(each for name in choices for each in (name, name[0].upper() + name[1:]))
    start = f"({' | '.join(map(_literal, lead_ins))})? " if lead_ins else ""
    return f'root ::= {start}({" | ".join(map(_literal, spellings))}) "."?'


class _Rules:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # by body

    def call(self, action: BaseAction) -> str:
        if action in INNER_ACTIONS:  # held to a string where it wants a bare number, a model writes ">72"
            arguments = _literal('{"response": ') + ' (text | number) "}"'
        else:
            arguments = self._object(signature_of(action).schema, are_arguments=True)
        return f'{_literal(action.action_name + "[")} {arguments} "]"'

    def _named(self, body: str) -> str:
        return self.names.setdefault(body, f"r{len(self.names)}")

    def _object(self, schema: dict[str, Any], are_arguments: bool = False) -> str:
        if schema.get("additionalProperties"):
            return "object"
        pairs, required = [], set()
        for name, part in schema["properties"].items():
            value = self._value(part)
            if are_arguments and value in ("string", "value"):  # about to write a bare 2 * 3, it would write ">2 * 3"
                value = f"({value} | sum)"
            pairs.append(self._named(f"{_literal(_literal(name) + ': ')} {value}"))
            if name in schema.get("required", ()):
                required.add(pairs[-1])
        if len(pairs) > _MOST_TRACKED:
            pair = self._named(" | ".join(pairs))
            inside = f"({pair} (comma {pair}){{0,{len(pairs) - 1}}})" + "?" * (not required)
        else:
            inside = self._in_any_order(pairs, required, "")
        return f'"{{" {inside} "}}"'

    def _in_any_order(self, pairs: list[str], required: set[str], before: str) -> str:
        if not pairs:
            return ""
        ways = (
            f"{first} {self._in_any_order([each for each in pairs if each != first], required, 'comma ')}".strip()
            for first in pairs
        )
        return self._named(f"{before}({' | '.join(ways)})") + "?" * required.isdisjoint(pairs)

    def _value(self, schema: dict[str, Any]) -> str:
        match schema:
            case {"enum": list(values)} if values:
                return f"({' | '.join(_literal(json.dumps(value, ensure_ascii=False)) for value in values)})"
            case {"const": value}:
                return self._value({"enum": [value]})
            case {"anyOf": list(options)} if options:
                return f"({' | '.join(map(self._value, options))})"
            case {"properties": dict(properties)} if properties:
                return self._object(schema)
            case {"items": dict(items)} if items:
                item = self._named(self._value(items))
                return f'"[" ({item} (comma {item})*)? "]"'
            case {"type": "string", "format": str(name)} if name in _FORMATS:
                return rf'"\"" {_FORMATS[name]} "\""'
            case {"type": "string" | "integer" | "number" | "boolean" | "array" | "object" | "null" as kind}:
                return str(kind)
        return "value"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
