"""The engine's own process. It reads requests from standard input and writes chunks to standard output, as JSON Lines.

It is run as a script, and imports nothing of zteam's.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

_MOST_AT_ONCE = 8
_PREFIXES_KEPT = 8


def main() -> None:
    out, lock = os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(2, 1)  # the engine logs to both
    dropped: set[int] = set()
    loaded: list[Any] = []

    def send(id: int, **fields: Any) -> None:
        with lock:
            print(json.dumps({"id": id, **fields}), file=out, flush=True)

    def work(id: int, request: dict[str, Any]) -> None:
        try:
            if loaded:
                for chunk in _complete(loaded[0], request):
                    if id in dropped:  # the engine stops once nobody reads
                        break
                    send(id, chunk=chunk)
            else:
                loaded.append(_load(**request))
            send(id, done=True)
        except BaseException as error:  # a panic is no Exception
            send(id, error=str(error) or repr(error))
        dropped.discard(id)

    for message in map(json.loads, sys.stdin):
        if "request" in message:
            threading.Thread(target=work, args=(message["id"], message["request"]), daemon=True).start()
        else:
            dropped.add(message["id"])
    os._exit(0)  # the program has ended


def _load(source: str, quantise_to: str = "") -> Any:
    from mistralrs import ModelDType, Runner, Which

    path, options = Path(source), dict[str, Any]()
    if path.is_file():
        which: Any = Which.GGUF(quantized_model_id=str(path.parent), quantized_filename=path.name)
    elif quantise_to:
        # It holds all the weights while it quantises, by default as 32-bit numbers.
        which = Which.Plain(model_id=source, dtype=ModelDType.BF16, write_uqff=str(Path(quantise_to, "model.uqff")))
        options["in_situ_quant"] = "Q4K"
    else:
        which = Which.Plain(model_id=source, from_uqff=sorted(each.name for each in path.glob("*.uqff")))
    return Runner(which, _MOST_AT_ONCE, prefix_cache_n=_PREFIXES_KEPT, token_source="none", **options)


def _complete(runner: Any, request: dict[str, Any]) -> Any:
    from mistralrs import ChatCompletionRequest

    for chunk in runner.send_chat_completion_request(ChatCompletionRequest(model="default", stream=True, **request)):
        choice, usage = chunk.choices[0], chunk.usage
        calls = [
            {"id": each.id, "function": {"name": each.function.name, "arguments": each.function.arguments}}
            for each in choice.delta.tool_calls or ()
        ]
        delta = {"content": choice.delta.content, "reasoning": choice.delta.reasoning_content, "tool_calls": calls}
        logprobs = choice.logprobs and {"content": [{"logprob": choice.logprobs.logprob}]}
        yield {
            "choices": [{"delta": delta, "finish_reason": choice.finish_reason, "logprobs": logprobs}],
            "usage": usage and {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens},
        }


if __name__ == "__main__":
    main()
