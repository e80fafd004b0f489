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
_ADAPTER = "adapter"
_HIGHEST_RANK = 4096


def main() -> None:
    out, lock = os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(2, 1)  # the engine logs to both
    dropped: set[int] = set()
    loaded: list[Any] = []
    defaults: dict[str, str] = {}

    def send(id: int, **fields: Any) -> None:
        with lock:
            print(json.dumps({"id": id, **fields}), file=out, flush=True)

    def work(id: int, request: dict[str, Any]) -> None:
        try:
            if loaded:
                for chunk in _complete(loaded[0], defaults | request):
                    if id in dropped:  # the engine stops once nobody reads
                        break
                    send(id, chunk=chunk)
            else:
                if request.get("adapter"):  # a request that does not name it gets the base model
                    defaults["adapter"] = _ADAPTER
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


def _load(
    source: str,
    quantise_to: str = "",
    quantisation: str = "Q4K",
    parts: list[str] | None = None,
    adapter: str = "",
    template: str = "",
) -> Any:
    """Loads a folder: its GGUF `parts`, its safetensors to quantise, or what was quantised before."""
    from mistralrs import LoraAdapter, ModelDType, Runner, Which

    options: dict[str, Any] = {"jinja_explicit": template} if template else {}
    files: dict[str, Any] = {"model_id": source}

    def run(which: Any) -> Any:
        return Runner(which, _MOST_AT_ONCE, prefix_cache_n=_PREFIXES_KEPT, token_source="none", **options)

    if parts:
        return run(Which.GGUF(quantized_model_id=source, quantized_filename=parts if parts[1:] else parts[0]))
    if quantise_to:
        # It holds all the weights while it quantises, by default as 32-bit numbers.
        files |= {"dtype": ModelDType.BF16, "write_uqff": str(Path(quantise_to, "model.uqff"))}
        options["in_situ_quant"] = quantisation
    else:
        files["from_uqff"] = sorted(each.name for each in Path(source).glob("*.uqff")) or None
    if adapter:
        return run(Which.Lora(adapters=[LoraAdapter(alias=_ADAPTER, source=adapter)], max_rank=_HIGHEST_RANK, **files))
    try:
        return run(Which.Plain(**files))
    except ValueError as error:
        if "Unsupported Hugging Face Transformers" not in str(error):  # which it says before it reads any weights
            raise
    return run(Which.MultimodalPlain(**files))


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
