import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import QUIET, add, agent, call, finish, team

from zteam import LLM, BaseAgent, LLMError, action, modes
from zteam.logging import instrument

KEY = "sk-test-1234567890abcdef"


@pytest.fixture
def provider():
    made, exporter = TracerProvider(), InMemorySpanExporter()
    made.add_span_processor(SimpleSpanProcessor(exporter))
    made.spans = exporter.get_finished_spans
    return made


def paths(spans):
    by_id = {span.context.span_id: span for span in spans}

    def path(span):
        return f"{path(by_id[span.parent.span_id])} > {span.name}" if span.parent else span.name

    return sorted(map(path, spans))


def test_spans_nest_across_parallel_members_and_under_the_users_own(provider):
    members = [agent(call("add", a=1, b=2), finish("secret"), name=name, actions=[add]) for name in "ab"]
    with instrument(provider), provider.get_tracer("app").start_as_current_span("request"):
        list(team(members, modes.parallel()).stream("secret"))
    agent(finish("untraced"))("go")
    top = "request > invoke_workflow team"
    below = ["", " > chat", " > chat", " > execute_tool add"]
    assert paths(provider.spans()) == ["request", top, *(f"{top} > invoke_agent {n}{b}" for n in "ab" for b in below)]
    assert "secret" not in "".join(span.to_json() for span in provider.spans())


def test_a_model_call_has_its_model_and_tokens_and_text_on_request(provider, server):
    server.replies = [finish(f"你好 {KEY}")]
    with instrument(provider, content=True):
        BaseAgent("a", "r", LLM(KEY, server.url, "tiny"), logger=QUIET)("greet")
    chat = provider.spans()[0]
    assert (chat.name, chat.kind.name, chat.attributes["gen_ai.request.model"]) == ("chat tiny", "CLIENT", "tiny")
    assert [chat.attributes[f"gen_ai.usage.{side}_tokens"] for side in ("input", "output")] == [10, 5]
    assert "greet" in chat.attributes["gen_ai.input.messages"]
    assert "你好 [hidden key]" in chat.attributes["gen_ai.output.messages"]


def test_failures_have_a_type_and_no_text(provider):
    broken = action(lambda: {}["secret"], name="broken")
    with instrument(provider):
        agent(call("broken"), actions=[broken], max_exec_steps=1)("go")
        with pytest.raises(LLMError):
            agent(LLMError("secret"))("go")
    kinds = [span.attributes.get("error.type") for span in provider.spans()]
    assert kinds == [None, "KeyError", "max_steps", "LLMError", "LLMError"]
    assert "secret" not in "".join(span.to_json() for span in provider.spans())
