"""Writing the runs that an evaluation scored right as chat-format training data."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from zteam.agents import BaseAgent, ChatAgent
from zteam.agents.hooks import loop_for
from zteam.agents.turn import AgentTurn
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import ChatMessage, ModelRequest
from zteam.commons.errors import CassetteError, ConfigError
from zteam.commons.events import AgentFinished, Event
from zteam.commons.files import refuse_another_kind, refuse_to_replace, write_text
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import TaskPackage
from zteam.evaluation.chains import without_mistakes
from zteam.evaluation.folders import cassette_path, files_of_evaluation
from zteam.evaluation.learning import outcomes_with_tries
from zteam.evaluation.outcomes import Outcome
from zteam.evaluation.reports import Report
from zteam.evaluation.targets import Target, build_target, package_for, replayed
from zteam.llm.formats import FORMATS, FormatName
from zteam.llm.model import window_of
from zteam.llm.profile import Profile
from zteam.llm.wire import request_body
from zteam.prompts.chat import chat_prompt
from zteam.protocol import read_reply
from zteam.recording.reader import Recording
from zteam.runtime.scope import this_scope

Conversation = dict[str, Any]


def export(
    target: Target, results: str | os.PathLike[str], out: str | os.PathLike[str], *, format: FormatName | None = None
) -> int:
    """Write the runs that an evaluation scored right as training data, with one chat for each agent's part in each.

    The runs are replayed from their cassettes, so no model or tool is called.

    Args:
        target: The agent or team that was evaluated, with the same examples, or the function that builds it.
        results: The folder that `evaluate` wrote.
        out: The JSON Lines file to write.
        format: How tool calls are written: `"text"`, `"grammar"`, `"json"` or `"native"`. By default, each agent's
            are written as it ran.

    Returns:
        How many chats were written.
    """
    if format not in (None, *FORMATS):
        raise ConfigError(f"format is one of {', '.join(FORMATS)}, or None; not {format!r}.")
    refuse_to_replace([Path(out)], files_of_evaluation(Path(results)), "part of the evaluation")
    refuse_another_kind(Path(out), r'\A\{"messages": \[\{"role": .*\]\}$', "a file of exported chats")
    usual = _formats_in(Path(results))
    conversations = [
        conversation
        for folder, outcome in outcomes_with_tries(Path(results))
        if outcome.passed
        for conversation in _conversations_in(target, folder, outcome, format, usual)
    ]
    if not conversations:
        raise ConfigError(f"{results} has no run that was scored right and reached its answer by sound steps.")
    lines = dict.fromkeys(json.dumps(each, ensure_ascii=False) for each in conversations)
    write_text(Path(out), "\n".join(lines))
    return len(lines)


def _conversations_in(
    target: Target, folder: Path, outcome: Outcome, format: str | None, usual: dict[str, str]
) -> list[Conversation]:
    found: dict[str, Conversation] = {}

    def collect(event: Event) -> None:
        if isinstance(event, AgentFinished) and event.message.stop_reason == COMPLETED:
            scope, wanted = this_scope(), format or usual.get(event.source)
            assert scope.task
            found[event.address] = _conversation(scope.member, scope.task, event.message.content, wanted)

    agent = build_target(target, task := outcome.as_task())
    try:
        replayed(agent, package_for(agent, task), cassette_path(folder, outcome.id), collect, is_from_results=True)
    except CassetteError as error:
        raise ConfigError(f"Give export the same agent and examples that were evaluated. {error}") from None
    return [each for _, each in sorted(found.items()) if each]


def _formats_in(results: Path) -> dict[str, str]:
    """What each agent ran with by itself. A teacher may have used another."""
    formats: dict[str, str] = {}
    for outcome in Report.load(results).outcomes:
        recording = Recording(cassette_path(results, outcome.id))
        with suppress(CassetteError):
            recording.load()
        steps = (each for each in map(recording.whole, recording.steps()) if each.result and "steps" in each.request)
        formats |= {each.agent: each.result.get("format", "text") for each in steps if not each.result.get("tier")}
    return {name: format for name, format in formats.items() if format in FORMATS}


def _conversation(member: Any, task: TaskPackage, answer: str, wanted: str | None) -> Conversation:
    profile = Profile()
    profile.read_template(None, getattr(getattr(member, "llm", None), "model_name", None))
    if isinstance(member, ChatAgent):
        prompt = chat_prompt(member.name, member.role, briefing_of(task), window_of(member.llm))
        return _as_data(ModelRequest([*prompt.messages, ChatMessage("assistant", answer)], prompt.settings), profile)
    if not isinstance(member, BaseAgent):
        return {}
    if not (steps := without_mistakes(briefing_of(task).task, this_scope().steps)):
        return {}
    loop = loop_for(member, task)
    prompt, name = loop.prompt(steps), wanted or loop.attempt.format
    name = name if FORMATS[name].suits(prompt) else "text"
    request = FORMATS[name].write(prompt, profile)
    messages = request.messages[:-1]  # the last is the observation of Finish
    if name == "json":
        messages = list(_as_json(messages, loop))
    return _as_data(replace(request, messages=messages), profile)


def _as_json(messages: Any, turn: AgentTurn) -> Iterator[ChatMessage]:
    for message in messages:
        reading = read_reply(message.text if message.role == "assistant" else "", turn.callable_actions)
        for act in reading.acts[:1]:
            written = {"thought": reading.thought} if turn.agent.reasoning_type.endswith("react") else {}
            text = json.dumps(written | {"action": act.name, "arguments": act.params}, ensure_ascii=False)
            message = replace(message, text=text)
        yield message


def _as_data(request: ModelRequest, profile: Profile) -> Conversation:
    """As chat templates take it, which is with each call's arguments as an object."""
    body = request_body(request, profile, 0)
    echoed = {name for each in request.messages for name in each.echo}
    for sent in body["messages"]:  # a tool's images take a message more than the request has
        sent["content"] = sent["content"] or ""
        for name in echoed & sent.keys():
            del sent[name]
        for index, call in enumerate(sent.get("tool_calls", ())):
            function = call["function"] | {"arguments": json.loads(call["function"]["arguments"])}
            sent["tool_calls"][index] = {"id": call["id"], "type": "function", "function": function}
    return {name: body[name] for name in ("messages", "tools") if name in body}
