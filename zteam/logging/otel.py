"""Spans in OpenTelemetry's GenAI conventions. Their names are written out, as the Python constants are deprecated."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from opentelemetry import trace

from zteam.commons.keys import remember_environment_keys, scrub, scrubbed_json
from zteam.commons.text import as_text
from zteam.runtime.effects import MODEL, TOOL
from zteam.runtime.scope import AGENT, Scope

_CODE = "code"


class SpanWriter:
    def __init__(self, provider: trace.TracerProvider | None, content: bool) -> None:
        remember_environment_keys()
        self._tracer = trace.get_tracer("zteam", version("zteam"), provider)
        self._content = content

    def __call__(self, scope: Scope, request: Any, work: Callable[[], Any]) -> Any:
        if scope.kind not in (AGENT, MODEL, TOOL, _CODE):
            return work()
        operation, subject, attributes = _describe(scope)
        # An exception's own text and traceback may quote a message or a key.
        with self._tracer.start_as_current_span(
            f"{operation} {subject}".strip(),
            kind=trace.SpanKind.CLIENT if scope.kind == MODEL else trace.SpanKind.INTERNAL,
            attributes={"gen_ai.operation.name": operation, **attributes},
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            if self._content:
                span.set_attributes(_input(scope, request))
            try:
                result = work()
            except BaseException as error:
                _fail(span, getattr(error, "stop_reason", type(error).__name__))
                raise
            finally:
                if scope.served_by:
                    _note_model(span, *scope.served_by)
            self._note_ending(span, scope, result)
            return result

    def _note_ending(self, span: trace.Span, scope: Scope, result: Any) -> None:
        if scope.kind not in (AGENT, MODEL):
            if self._content:
                span.set_attribute("gen_ai.tool.call.result", scrub(as_text(result)))
            return
        span.set_attribute("gen_ai.usage.input_tokens", scope.usage.input_tokens)
        span.set_attribute("gen_ai.usage.output_tokens", scope.usage.output_tokens)
        if scope.kind == MODEL:
            _note_model(span, result.get("model"), result.get("server", "unknown"))  # a replay has it only here
            text, reason = result["text"], "length" if result.get("cut_off") else "stop"
        else:
            message = scope.messages[-1]
            text, reason = message.content, "stop" if message.completed else message.stop_reason
            if not message.completed and reason != "passed":
                _fail(span, reason)
        span.set_attribute("gen_ai.response.finish_reasons", [reason])
        if self._content:
            span.set_attribute(
                "gen_ai.output.messages", _json([_message("assistant", text) | {"finish_reason": reason}])
            )


def _describe(scope: Scope) -> tuple[str, str, dict[str, Any]]:
    if scope.kind == MODEL:
        known = {"gen_ai.provider.name": "custom", "gen_ai.request.stream": scope.run.streaming}
        return "chat", "", known | ({"gen_ai.agent.name": scope.agent} if scope.agent else {})
    if scope.kind != AGENT:
        name = scope.name or scope.kind
        return "execute_tool", name, {"gen_ai.tool.name": name, "gen_ai.tool.call.id": scope.address}
    if hasattr(scope.member, "mode") and hasattr(scope.member, "members"):
        return "invoke_workflow", scope.name, {"gen_ai.workflow.name": scope.name}
    return "invoke_agent", scope.name, {"gen_ai.agent.name": scope.name, "gen_ai.provider.name": "zteam"}


def _note_model(span: trace.Span, model: str | None, server: str) -> None:
    if model:
        span.update_name(f"chat {model}")
        span.set_attribute("gen_ai.request.model", model)
        span.set_attribute("gen_ai.provider.name", "openai" if server == "unknown" else server)


def _input(scope: Scope, request: Any) -> dict[str, str]:
    if scope.kind == MODEL:
        return {"gen_ai.input.messages": _json([_message(each.role, each.text) for each in request.messages])}
    if scope.kind == AGENT:
        return {"gen_ai.input.messages": _json([_message("user", request)])}
    return {"gen_ai.tool.call.arguments": scrub(as_text(request))}


def _fail(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)


def _message(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def _json(data: Any) -> str:
    return scrubbed_json(data).encode(errors="replace").decode()
