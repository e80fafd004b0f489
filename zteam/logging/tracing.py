"""Turning OpenTelemetry on and off."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from zteam.commons.extras import needs_extra
from zteam.runtime.tracing import set_tracer

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


def instrument(tracer_provider: "TracerProvider | None" = None, *, content: bool = False) -> ExitStack:
    """Trace every run in this process from now on, or for a `with` block. `content` adds the text of messages."""
    with needs_extra("otel"):
        from zteam.logging.otel import SpanWriter
    undo = ExitStack()
    undo.callback(set_tracer, set_tracer(SpanWriter(tracer_provider, content)))
    return undo
