"""Turning OpenTelemetry on and off."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from zteam.commons.extras import needs_extra
from zteam.runtime.tracing import set_tracer

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


def instrument(tracer_provider: "TracerProvider | None" = None, *, content: bool = False) -> ExitStack:
    """Send OpenTelemetry spans for every run in this process. It needs the extra `otel`.

    Tracing stays on from now on. If you use the result in a `with` statement, it stops at the end of that block.

    Args:
        tracer_provider: The provider that gets the spans. The default is OpenTelemetry's global one.
        content: Whether spans include the text of prompts, replies, arguments and results. The API keys that zteam
            knows are hidden even then.
    """
    with needs_extra("otel"):
        from zteam.logging.otel import SpanWriter
    undo = ExitStack()
    undo.callback(set_tracer, set_tracer(SpanWriter(tracer_provider, content)))
    return undo
