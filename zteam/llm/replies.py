"""Reading a chat completion."""

import json
import math
from typing import Any

from zteam.commons.chat import Call, Reply
from zteam.commons.text import as_text
from zteam.llm.facts import ECHOED_FIELDS, Remedy
from zteam.llm.failures import Failure, server_message
from zteam.protocol import strip_reasoning

_CALL_FIELDS = ("id", "type", "function", "index")
_DEEPEST_ARGUMENTS = 100


def decode(body: bytes | str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        start = body[:200] if isinstance(body, str) else body[:200].decode(errors="replace")
        kind = "an HTML page" if start.lstrip().startswith("<") else "something that is not JSON"
        raise Failure(
            f"it answered with {kind}. Check OPENAI_BASE_URL, which usually ends in /v1, and any proxy.", Remedy.RETRY
        ) from None


def read_completion(completion: Any) -> Reply:
    match completion:
        case {"choices": [{"message": dict() as message} as choice, *_]}:
            pass
        case {"error": error} if error:
            raise Failure(f"it answered with an error: {server_message(error)}", Remedy.RETRY)
        case _:
            raise Failure("its reply had no choices.", Remedy.RETRY)

    ending = choice.get("finish_reason")
    if ending in ("content_filter", "sensitive") or message.get("refusal"):
        raise Failure(f"its content filter blocked the reply ({message.get('refusal') or ending}).")
    if ending == "model_context_window_exceeded":
        raise Failure("the prompt is too long for the model's context window.", Remedy.SHORTEN)
    if ending in ("network_error", "error", "abort"):
        raise Failure(f"it broke off the reply ({ending}).", Remedy.RETRY)

    content, thinking = split_parts(message.get("content"))
    text, tagged = strip_reasoning(content)
    listed = [each for each in message.get("tool_calls") or () if isinstance(each, dict)]
    functions = [_dict(each.get("function")) for each in listed]
    calls = [_call(each, function, ending == "length") for each, function in zip(listed, functions, strict=True)]
    if None in calls:  # the parser mends what it can, and tells the model of the rest
        text += "".join(as_tagged(each.get("name"), each.get("arguments") or "{") for each in functions)
    return Reply(
        text=text.strip(),
        calls=() if None in calls else tuple(filter(None, calls)),
        reasoning=as_text(message.get("reasoning_content") or message.get("reasoning") or thinking or tagged).strip(),
        cut_off=ending == "length",
        echo={name: message[name] for name in ECHOED_FIELDS if message.get(name) is not None},
        sureness=min((math.exp(min(each["logprob"], 0)) for each in scored_tokens(choice)), default=None),
    )


def scored_tokens(choice: dict[str, Any]) -> list[dict[str, Any]]:
    """Those tokens of a reply, or of a piece of one, that have a log-probability."""
    tokens = _dict(choice.get("logprobs")).get("content")
    listed = tokens if isinstance(tokens, list) else ()
    return [each for each in listed if isinstance(_dict(each).get("logprob"), int | float)]


def token_counts(completion: dict[str, Any]) -> tuple[int | None, int | None, int]:
    """Read, written, and spent on reasoning. Some servers count the last in the total only."""
    usage = _dict(completion.get("usage"))
    found = (*map(usage.get, ("prompt_tokens", "completion_tokens", "total_tokens")), _hidden_reasoning(usage))
    read, written, total, reasoned = (each if isinstance(each, int) and each >= 0 else None for each in found)
    if read is not None and total is not None:
        reasoned = reasoned or (0 if written is None else max(total - read - written, 0))
        written = max(written or 0, total - read)
    return read, written, reasoned or 0


def split_parts(content: Any) -> tuple[str, str]:
    """The text and the reasoning of a `content`, which may be a list of parts."""
    if not isinstance(content, list):
        return as_text(content or ""), ""
    parts = list(map(_dict, content))
    thinking = (split_parts(each.get("thinking"))[0] for each in parts)
    return "".join(as_text(each.get("text") or "") for each in parts), "".join(thinking)


def as_tagged(name: Any, arguments: Any) -> str:
    return f"\n<tool_call>{as_text({'name': name, 'arguments': arguments})}</tool_call>"


def _call(listed: dict[str, Any], function: dict[str, Any], cut_off: bool) -> Call | None:
    name, arguments = function.get("name"), function.get("arguments")
    if not (arguments or cut_off):
        arguments = {}
    elif isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return None
    if not (name and isinstance(name, str) and isinstance(arguments, dict)) or _is_too_deep(arguments):
        return None
    extra = {key: value for key, value in listed.items() if key not in _CALL_FIELDS and value is not None}
    return Call(name, arguments, str(listed.get("id") or ""), extra)


def _is_too_deep(value: Any, room: int = _DEEPEST_ARGUMENTS) -> bool:
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room < 0 or any(_is_too_deep(each, room - 1) for each in inside)


def _hidden_reasoning(usage: dict[str, Any]) -> Any:
    return _dict(usage.get("completion_tokens_details")).get("reasoning_tokens")


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
