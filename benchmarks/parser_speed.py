"""How long the parser takes on an ordinary step, and on 1 MB of hostile text next to 1 MB of prose.

Run: python benchmarks/parser_speed.py
"""

import json
import time
import timeit

from zteam.actions import BaseAction
from zteam.protocol import read_reply

SIZE = 1_000_000
STEP = 'Thought: The height is unknown to me.\nAction: Search[{"query": "height of Mount Kenya"}]'
PLAIN_PROSE = "The ferry leaves at noon, and the crossing takes about two hours when the sea is calm.\n"
PROSE = f"{PLAIN_PROSE}There is one catch: tickets (sold at the pier) go quickly, as the guide warns [2].\n"
MARKDOWN = "The **old** ferry[1][2], named `Ada`, still sails[3] (see https://example.org/ferry), *weather* willing.\n"

# Each reply is a start, then a piece repeated to fill the size.
HOSTILE = {
    "brackets": ("", "["),
    "braces": ("", "{"),
    "brackets in a call": ("Search[", "["),
    "nested objects": ("Search[", '{"a":'),
    "many small values": ('Search[{"query": [', "[],"),
    "quotes": ("", '"'),
    "quotes in a string": ('Search[{"query": "a', '"'),
    "unfinished string": ('Search[{"query": "', "word "),
    "backslashes": ('Search[{"query": "', "\\"),
    "digits": ('Search[{"query": ', "9"),
    "fences": ("", "```\n"),
    "backticks": ("", "`"),
    "openings": ("", "Search["),
    "openings, one a line": ("", "Search[\n"),
    "openings with an object": ("", 'Search[{"query": "'),
    "openings in prose": ("", "so x[{ "),
    "citations": ("", "items[0]\n"),
    "complete calls": ("", 'Search[{"query": "a"}]\n'),
    "labels": ("", "Action: "),
    "colons": ("", ":"),
    "opening think tags": ("", "<think>"),
    "closing think tags": ("", "a </think> b "),
    "think blocks": ("", "<think></think>"),
    "tool call tags": ("", "<tool_call>"),
    "angle brackets": ("", "<"),
    "newlines": ("a", "\n"),
    "short lines": ("", "a\n"),
    "bullets": ("", "- - -\n"),
    "spaces": ("a", " "),
    "asides": ("", " (a)"),
    "long answer": ("Final Answer: ", "a\n"),
    "long input": ("Action: Search\nAction Input: ", "a \n"),
    "space in nested objects": ("{a:" * 90, " "),
    "apostrophes": ("Search[{'query': '", "it's "),
    "brackets in an answer": ("Final Answer: ", "["),
    "angle brackets in an answer": ("Final Answer: ", "<"),
    "labels in an answer": ("Final Answer: ", "\nab:"),
    "angle brackets in a think block": ("<think>", "<"),
    "escaped quotes": ('Search[{"query": "\n', '\\"'),
    "invalid escapes": ('Search[{"query": "', "\\d"),
    "unclosed citations": ("", "[1"),
    "parentheses": ("", "("),
    "stars": ("", "*"),
    "lead-ins": ("", "a:\n"),
    # Spread out, so that a whole megabyte is read before the budget runs out.
    "sparse brackets": ("", "[" + " " * 60),
    "sparse citations": ("", "a" * 70 + "[0]\n"),
    "sparse fences": ("", "```\n" + "a" * 60 + "\n"),
    "sparse angle brackets": ("Final Answer: ", "<aaaaa"),
    "sparse lead-ins": ("", "so we go " * 22 + ":\n"),
    "sparse colons": ("", "a" * 24 + ":"),
}
# These have to be read, not refused.
HONEST = {
    "Finish string": f"Finish[{json.dumps({'response': PROSE * (SIZE // len(PROSE))})}]",
    "Finish string with raw newlines": f'Finish[{{"response": "{PROSE * (SIZE // len(PROSE))}"}}]',
    "Final Answer": f"Final Answer: {PROSE * (SIZE // len(PROSE))}",
    "prose with citations, then a call": PROSE * (SIZE // len(PROSE)) + STEP,
    "Markdown, then a call": MARKDOWN * (SIZE // len(MARKDOWN)) + STEP,
}


def make_actions(count: int) -> list[BaseAction]:
    names = ["Search", *(f"tool_{number}" for number in range(1, count))]
    return [BaseAction(name, "", {"query": ""}) for name in names]


def seconds(text: str, actions: list[BaseAction], calls: int = 1) -> float:
    """Processor time, so that other programs disturb it less."""
    return (
        min(timeit.repeat(lambda: read_reply(text, actions), timer=time.process_time, number=calls, repeat=3)) / calls
    )


def fill(start: str, piece: str) -> str:
    return start + piece * (SIZE // len(piece)) + "."


def main() -> None:
    for count in (5, 200):
        print(f"one step, {count} actions: {seconds(STEP, make_actions(count), calls=1000) * 1e6:.0f} µs")
    actions = make_actions(5)
    plain = fill("", PLAIN_PROSE)
    print(f"1 MB of prose without brackets or colons: {seconds(plain, actions) * 1e3:.0f} ms")
    for title, replies in ("Honest", HONEST), ("Hostile", {name: fill(*parts) for name, parts in HOSTILE.items()}):
        print(f"\n{title}")
        for name, text in replies.items():
            ratio = seconds(text, actions) / seconds(plain, actions)  # side by side, as a shared machine's speed drifts
            print(f"{name:<36}{ratio:5.1f} x  {read_reply(text, actions).problem or 'runs'}")


if __name__ == "__main__":
    main()
