"""Reading the answer out of a reply that is still being written. In doubt, each function gives less."""

import json
import re
from contextlib import suppress

from pydantic_core import from_json

from zteam.protocol.reasoning import strip_reasoning

TAG_OPENERS = ("<", "[", "◁")
_LONGEST_TAG = 40
# A thought with no bracket in it holds no earlier call.
_FINISH = re.compile(r'(?:(?:[^\[{<]|<[\s\d=])*?(?:\n|Action[:：] ?))?Finish\[\{\s*"response"\s*:\s*"')
# It stops before half a surrogate pair, and before what the parser may yet take for LaTeX or for a Windows path.
_STRING = re.compile(
    r'(?:[^"\\]++|\\["\\/]|(?<!\b[A-Za-z]:)(?<![\s".]\.)(?<!%)(?<!\w\\\\)\\n(?!(?:e|a|ab|abl)$|eq|abla)'
    r"|\\u(?:[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?![dD][89a-fA-F])[0-9a-fA-F]{4}))*+"
)


def prose_so_far(reply: str) -> str:
    """The reply without its reasoning."""
    text, reasoning = strip_reasoning(reply)
    text = text.strip()
    may_open_a_tag = text.startswith(TAG_OPENERS) and len(text) < _LONGEST_TAG and not reasoning
    return "" if may_open_a_tag else text


def finish_so_far(reply: str) -> str:
    """The answer in a reply of the taught form."""
    text, _ = strip_reasoning(reply)
    opening = _FINISH.match(text := text.lstrip())
    written = opening and _STRING.match(text, opening.end())
    with suppress(ValueError):
        return str(json.loads(f'"{written[0]}"', strict=False)) if written else ""
    return ""


def json_finish_so_far(reply: str) -> str:
    """The answer in a reply that is one JSON object."""
    with suppress(ValueError):
        match from_json(strip_reasoning(reply)[0], allow_partial="trailing-strings"):
            case {"action": "Finish", "arguments": {"response": str(answer)}}:
                return answer
    return finish_so_far(reply)
