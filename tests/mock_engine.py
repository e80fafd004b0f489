"""Stands in for the mistralrs package, in the engine's own process. It notes what it is asked in calls.jsonl."""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace as Fields

ChatCompletionRequest = dict
ModelDType = Fields(BF16="bf16")
Which = Fields(Plain=dict, GGUF=dict)


def note(data):
    with Path("calls.jsonl").open("a") as file:
        print(json.dumps(data), file=file)


class Runner:
    def __init__(self, which, *_, **options):
        note(which)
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
