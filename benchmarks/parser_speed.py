"""How long the parser takes on an ordinary step, and on 1 MB of hostile text next to 1 MB of prose.

Run: python benchmarks/parser_speed.py
"""

import time
import timeit

from zteam.actions import BaseAction
from zteam.protocol import read_reply

SIZE = 1_000_000
STEP = 'Thought: The height is unknown to me.\nAction: Search[{"query": "height of Mount Kenya"}]'
PLAIN_PROSE = "The ferry leaves at noon, and the crossing takes about two hours when the sea is calm.\n"
PROSE = f"{PLAIN_PROSE}There is one catch: tickets (sold at the pier) go quickly, as the guide warns [2].\n"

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
    prose = seconds(fill("", PROSE), actions)
    print(f"1 MB of prose: {prose * 1e3:.0f} ms")
    print(f"1 MB of prose without brackets or colons: {seconds(fill('', PLAIN_PROSE), actions) * 1e3:.0f} ms\n")
    for name, (start, piece) in HOSTILE.items():
        text = fill(start, piece)
        print(f"{name:<26}{seconds(text, actions) / prose:5.2f} x prose  {read_reply(text, actions).problem}")


if __name__ == "__main__":
    main()
