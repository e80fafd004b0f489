"""Stands in for the mistralrs package, in the engine's own process. It notes what it is asked in calls.jsonl."""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace as Fields

ChatCompletionRequest = LoraAdapter = dict
ModelDType = Fields(BF16="bf16")
Which = Fields(Plain=dict, GGUF=dict, Lora=dict, MultimodalPlain=lambda **files: {"multimodal": True, **files})


def note(data):
    with Path("calls.jsonl").open("a") as file:
        print(json.dumps(data), file=file)


def check_architecture(which):
    """Complains in the real engine's words of an architecture that it does not know, and of a model with no weights."""
    if "quantized_model_id" in which:
        model = Path(which["quantized_model_id"], "model.gguf")
        content = model.read_bytes() if model.exists() else b""
        if b"gemma4" in content:
            raise ValueError("GGUF architecture `gemma4` is supported only as a multimodal model.")
        if content.startswith(b"GGUF"):
            raise ValueError("missing metadata" if b"llama" in content else "Unknown normal-model GGUF architecture")
    elif (path := Path(which["model_id"], "config.json")).exists():
        config = json.loads(path.read_text())
        [name] = config["architectures"]
        if name.startswith("Unheard") or name.endswith("ForConditionalGeneration") != ("multimodal" in which):
            raise ValueError(f"Unsupported Hugging Face Transformers -CausalLM model class `{name}`.")
        if "rope_parameters" in config and "rope_theta" not in config:
            raise ValueError("missing field `rope_theta` at line 1 column 9")
        if path.with_name("model.safetensors").exists() and b"{}" in path.with_name("model.safetensors").read_bytes():
            raise ValueError("cannot find tensor model.embed_tokens.weight")


class Runner:
    def __init__(self, which, *_, **options):
        check_architecture(which)
        note(options | which)
        print("The engine logs here.")
        if "write_uqff" in which:
            Path(which["write_uqff"]).write_text("quantised")
            if Path("too-large").exists():
                os.kill(os.getpid(), 9)

    def send_chat_completion_request(self, request):
        note(request)
        while "Stall" in str(request["messages"]):
            time.sleep(0.05)
            yield chunk("")
        yield chunk('Action: Finish[{"response": ')
        yield chunk('"Hello."}]', "stop", Fields(prompt_tokens=10, completion_tokens=5))


def chunk(text, ending=None, usage=None):
    delta = Fields(content=text, reasoning_content=None, tool_calls=None)
    return Fields(choices=[Fields(delta=delta, finish_reason=ending, logprobs=Fields(logprob=-0.5))], usage=usage)
