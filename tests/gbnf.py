"""Whether a grammar admits a text, by turning its rules into one recursive pattern."""

import json

import regex

_TOKEN = regex.compile(r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|[a-z][a-z0-9]*|\S')


def admits(grammar, text):
    def piece(token):
        if token[0] == '"':
            return f"(?:{regex.escape(json.loads(token))})"
        return f"(?&{token})" if token[0].isalpha() else "(?:" if token == "(" else token

    rules = (line.split(" ::= ", 1) for line in grammar.split("\n"))
    defined = "".join(f"(?P<{name}>{''.join(map(piece, _TOKEN.findall(body)))})" for name, body in rules)
    return bool(regex.fullmatch(f"(?(DEFINE){defined})(?&root)", text))
