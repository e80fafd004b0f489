"""The engine, answering as a server would."""

import json
import re
import time
from importlib.util import find_spec
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra
from zteam.commons.hub import read_hub_settings
from zteam.llm import facts
from zteam.llm.facts import Remedy
from zteam.llm.failures import Failure, from_status
from zteam.llm.local.lark import as_lark
from zteam.llm.local.process import EngineError
from zteam.llm.streams import Listener, assemble, tokens_to
from zteam.runtime.scope import Scope

_NOT_FOR_THE_ENGINE = (
    "model",
    "stream",
    "stream_options",
    "tools",
    "grammar",
    "response_format",
    "chat_template_kwargs",
)


class LocalTransport:
    def __init__(self, model: str) -> None:
        read_hub_settings()
        with needs_extra("local"):
            from zteam.llm.local.loading import engine_for
        if not find_spec("mistralrs"):
            raise ConfigError(
                'A local model needs the engine that pip install "zteam[local]" installs on Linux, Windows and '
                "Apple silicon; elsewhere, use a model server."
            )
        self._model, self._engine_for = model, engine_for

    def look_up(self, path: str, seconds: float, scope: Scope) -> Any:
        return {"data": [{"id": self._model, "owned_by": facts.LOCAL_OWNER}]}

    def complete(self, request: dict[str, Any], seconds: float, scope: Scope) -> Any:
        def check() -> None:
            scope.run.check()
            scope.seconds_left(1)

        if any(isinstance(each["content"], list) for each in request["messages"]):
            raise Failure("a local model cannot see images. Serve a vision model.", Remedy.DROP_IMAGES)
        engine = self._engine_for(self._model, check)
        deadline = time.monotonic() + seconds

        def in_time() -> None:
            check()
            if time.monotonic() > deadline:
                raise Failure(f"it timed out after {seconds:g} s. A slow model needs a larger timeout.")

        chunks = engine.ask(_for_the_engine(request), in_time)
        try:
            return assemble(chunks, tokens_to(scope) if request.get("stream") else Listener())
        except EngineError as error:
            failure = from_status(400, str(error), None, request, False)
            if failure.remedy is Remedy.SHORTEN:
                failure.args = (f"the prompt is too long for the model's {failure.window} tokens. Shorten it.",)
                raise failure from None
            unknown = re.search(r"unexpected keyword argument (\S+)", str(error))
            raise Failure(f"it takes no {unknown[1]}." if unknown else f"{error}.") from None
        finally:
            chunks.close()


def _for_the_engine(body: dict[str, Any]) -> dict[str, Any]:
    request = {name: value for name, value in body.items() if name not in _NOT_FOR_THE_ENGINE}
    # Calls are already written into the text, for the templates that would drop them.
    request["messages"] = [{"role": each["role"], "content": each["content"] or ""} for each in body["messages"]]
    request.setdefault("enable_thinking", body.get("chat_template_kwargs", {}).get("enable_thinking", False))
    request.setdefault("max_tokens", 4096)
    if stop := request.pop("stop", None):
        request["stop_seqs"] = [stop] if isinstance(stop, str) else stop
    if "tools" in body:
        request["tool_schemas"] = list(map(json.dumps, body["tools"]))
    if "grammar" in body:
        request |= {"grammar": as_lark(body["grammar"]), "grammar_type": "lark"}
    elif "response_format" in body:
        request |= {
            "grammar": json.dumps(body["response_format"]["json_schema"]["schema"]),
            "grammar_type": "json_schema",
        }
    return request
