"""Reading a chat completion."""

import json
from dataclasses import dataclass
from typing import Any

from zteam.commons.text import as_text
from zteam.llm.failures import Failure, PromptTooLong, server_message
from zteam.protocol import strip_reasoning


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    cut_off: bool
    input_tokens: int | None
    output_tokens: int | None
    from_ollama: bool


def decode(body: bytes | str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        start = body[:200] if isinstance(body, str) else body[:200].decode(errors="replace")
        kind = "an HTML page" if start.lstrip().startswith("<") else "something that is not JSON"
        raise Failure(
            f"it answered with {kind}. Check OPENAI_BASE_URL, which usually ends in /v1, and any proxy.", transient=True
        ) from None


def read_completion(completion: Any) -> Reply:
    match completion:
        case {"choices": [{"message": dict() as message} as choice, *_]}:
            pass
        case {"error": error} if error:
            raise Failure(f"it answered with an error: {server_message(error)}", transient=True)
        case _:
            raise Failure("its reply had no choices.", transient=True)

    ending = choice.get("finish_reason")
    if ending in ("content_filter", "sensitive") or message.get("refusal"):
        raise Failure(f"its content filter blocked the reply ({message.get('refusal') or ending}).")
    if ending == "model_context_window_exceeded":
        raise PromptTooLong("the prompt is too long for the model's context window.")
    if ending in ("network_error", "error", "abort"):
        raise Failure(f"it broke off the reply ({ending}).", transient=True)

    text, reasoning = strip_reasoning(_content(message))
    usage = completion.get("usage")
    counts = {name: count for name, count in usage.items() if isinstance(count, int)} if isinstance(usage, dict) else {}
    return Reply(
        text=text.strip(),
        reasoning=as_text(message.get("reasoning_content") or message.get("reasoning") or reasoning).strip(),
        cut_off=ending == "length",
        input_tokens=counts.get("prompt_tokens"),
        output_tokens=counts.get("completion_tokens"),
        from_ollama=completion.get("system_fingerprint") == "fp_ollama",
    )


def _content(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(as_text(part.get("text") or "") for part in content if isinstance(part, dict))
    # Some servers lift a model's own <tool_call> text out of the content, though no tools were sent.
    calls = [call.get("function") for call in message.get("tool_calls") or () if isinstance(call, dict)]
    return as_text(content) + "".join(f"\n<tool_call>{as_text(call)}</tool_call>" for call in calls)
