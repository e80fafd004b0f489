"""`LLM`: a model behind any OpenAI-compatible server."""

import random
import threading
from typing import TYPE_CHECKING, Any

from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.results import Usage
from zteam.importing import preload
from zteam.llm.endpoint import check_endpoint, find_endpoint, public_url
from zteam.llm.failures import EmptyReply, Failure, FieldRefused, PromptTooLong, UnknownModel
from zteam.llm.profile import OLLAMA_WINDOW, Profile
from zteam.llm.prompt import ChatMessage, Prompt, as_prompt, call_model
from zteam.llm.replies import Reply, read_completion
from zteam.llm.window import DEFAULT_WINDOW, estimate_tokens, fit, reply_room
from zteam.protocol.shapes import ChoiceShape
from zteam.runtime.scope import this_scope

if TYPE_CHECKING:
    from zteam.llm.transport import Transport

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60
# The other hints (a stop word, a token cap, a grammar) act on a model's reasoning and leave it no answer.
_HINTS_FOR_THINKERS = ("temperature",)


class LLM:
    """Unset values come from the environment or `.env`. One object serves any number of agents and threads."""

    def __init__(
        self,
        api_key: str | None = None,
        base_url: str | None = None,
        model_name: str | None = None,
        *,
        temperature: float | None = None,
        max_tokens: int | None = None,
        context_window: int | None = None,
        timeout: float = 600,
        max_retries: int = 2,
        extra_body: dict[str, Any] | None = None,
        guide: bool = True,
        max_concurrency: int = 512,
    ) -> None:
        if (
            min(timeout, max_concurrency) <= 0
            or max_retries < 0
            or (context_window is not None and context_window <= 0)
        ):
            raise ConfigError(
                "timeout, max_concurrency and context_window must be positive, and max_retries must not be negative."
            )
        endpoint = find_endpoint(api_key, base_url, model_name)
        self._endpoint = endpoint
        self.model_name = endpoint.model
        self.temperature = temperature
        self.max_tokens = max_tokens
        self.timeout = timeout
        self.max_retries = max_retries
        self.extra_body = dict(extra_body or {})
        self.guide = guide
        self._max_concurrency = max_concurrency
        self._context_window = context_window
        self._profile = Profile()
        self._probed = False
        self._transport: Transport | None = None
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"LLM(base_url={public_url(self.base_url or '')!r}, model_name={self.model_name!r})"

    def __deepcopy__(self, memo: dict[int, Any]) -> "LLM":
        return self  # copies of an agent share its connections

    @property
    def api_key(self) -> str | None:
        return self._endpoint.key

    @property
    def base_url(self) -> str | None:
        """Read-only, so that the key cannot be carried to another address."""
        return self._endpoint.url

    @property
    def context_window(self) -> int:
        """In tokens: what was given, else what the server reported, else a guess."""
        return self._context_window or self._profile.window or DEFAULT_WINDOW

    def run(self, prompt: str) -> str:
        """The model's reply, without its reasoning."""
        if not isinstance(prompt, str):
            raise ConfigError(f"A prompt is a str, not {type(prompt).__name__}.")
        return call_model(prompt, self._complete)

    def _complete(self, text: str) -> str:
        prompt, scope = as_prompt(text), this_scope()
        if prompt.window or not self.model_name:
            self._probe()
        scope.notes.update(model=self.model_name, server=self._profile.server)
        reply = self._send(prompt)
        objection = prompt.review(reply) if prompt.review and self.guide and self._profile.is_self_hosted else None
        if scope.notes.get("cut_off"):
            return reply
        # Inside the one effect, so that these checks can improve without making cassettes stale.
        if objection and objection.only_if and not self._agrees(objection.only_if, prompt.hints):
            objection = objection.otherwise
        if objection is None:
            return reply
        scope.admit(f"{scope.address}/again", Usage(model_calls=1))
        scope.notes["sent_back"] = {"reply": reply, "why": objection.text}
        *earlier, last = prompt.messages  # shown its own reply, the model would copy the invented value
        again = Prompt([*earlier, {**last, "content": f"{last['content']}\n{objection.text}"}], None, prompt.window)
        again.hints, again.shape = prompt.hints, objection.shape
        return self._send(again)

    def _agrees(self, question: Prompt, hints: dict[str, Any]) -> bool:
        scope = this_scope()
        scope.admit(f"{scope.address}/aside", Usage(model_calls=1))
        question.hints, question.shape, question.is_aside = hints, ChoiceShape(["yes", "no"]), True
        notes = dict(scope.notes)
        answer = self._send(question)
        scope.notes.clear()  # they describe the reply, not this
        scope.notes.update(notes)
        return answer.strip().lower().startswith("yes")

    def _send(self, prompt: Prompt) -> str:
        scope, transport = this_scope(), self._connect()
        hints = prompt.hints | (self._profile.constraint(prompt.shape) if prompt.shape and self.guide else {})
        failures = 0
        while True:
            scope.run.check()
            request = self._request(prompt, hints)
            try:
                return self._accept(
                    read_completion(transport.complete(request, scope.seconds_left(self.timeout), scope)), prompt
                )
            except Failure as failure:
                scope.run.check()
                scope.seconds_left(self.timeout)
                if self._adapt(failure, prompt, request):
                    continue
                failures += 1
                if failure.transient and not self._profile.models:  # it may have been starting up when it was probed
                    self._probed = False
                if not failure.transient or failures > self.max_retries or (failure.wait or 0) > _LONGEST_WAIT:
                    raise self._error(failure, failures) from None
                if isinstance(failure, EmptyReply):
                    hints = _for_thinkers(hints)
                backoff = min(_FIRST_WAIT * 2 ** (failures - 1), 8) * random.uniform(0.75, 1)
                wait = backoff if failure.wait is None else failure.wait
            scope.run.sleep(scope.seconds_left(wait) if wait else 0)

    def _connect(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                url = check_endpoint(self.api_key, self.base_url)
                preload("openai")
                preload("httpcore2")
                from zteam.llm.transport import Transport

                self._transport = Transport(url, self.api_key, self._max_concurrency)
            return self._transport

    def _probe(self) -> None:
        with self._lock:
            if self._probed:
                return
            listing = self._connect().list_models(this_scope().seconds_left(self.timeout), this_scope())
            found = Profile.from_listing(listing, self.model_name)
            if not self.model_name and len(found.models) > 1:
                raise ConfigError(f"Set OPENAI_MODEL or LLM(model_name=...) to one of: {', '.join(found.models[:20])}.")
            self.model_name = self.model_name or next(iter(found.models), None)
            if found.models:
                self._profile = found
            self._probed = bool(self.model_name)

    def _request(self, prompt: Prompt, hints: dict[str, Any]) -> dict[str, Any]:
        if prompt.window and prompt.window > self.context_window:  # learnt since the prompt was written
            prompt.messages, prompt.window = fit(prompt.messages, self.context_window), self.context_window
        if self._profile.thinks:
            hints = _for_thinkers(hints)
        if self._profile.server == "vllm" and "max_tokens" in hints:  # it counts the cap against the window
            room = max(self.context_window - _size(prompt.messages), reply_room(self.context_window))
            hints = hints | {"max_tokens": min(hints["max_tokens"], room)}
        settings = {"temperature": self.temperature, "max_tokens": self.max_tokens, **self.extra_body}
        if this_scope().run.streaming and not prompt.is_aside and "stream" not in self._profile.refused_fields:
            settings |= {"stream": True, "stream_options": {"include_usage": True}}
        fields = hints | {name: value for name, value in settings.items() if value is not None}
        fields, messages = self._profile.without_refused(fields), prompt.messages
        if prompt.shape and "response_format" in hints and "response_format" in fields:
            messages = [
                {**messages[0], "content": f"{messages[0]['content']}\n\n{prompt.shape.json_form}"},
                *messages[1:],
            ]
        return {"model": self.model_name or "", "messages": messages, **fields}

    def _accept(self, reply: Reply, prompt: Prompt) -> str:
        scope, profile = this_scope(), self._profile
        # Without the server's counts, estimates keep a token budget from being endless.
        scope.charge(
            Usage(
                input_tokens=estimate_tokens(prompt) if reply.input_tokens is None else reply.input_tokens,
                output_tokens=estimate_tokens(reply.text) if reply.output_tokens is None else reply.output_tokens,
            )
        )
        profile.thinks = profile.thinks or bool(reply.reasoning)
        if reply.from_ollama and profile.window is None:
            profile.server, profile.window = "ollama", OLLAMA_WINDOW
        if not reply.text:
            cause = "the model used all its tokens on reasoning. Raise max_tokens" if reply.cut_off else "no content"
            raise EmptyReply(f"its reply was empty ({cause}).", transient=True, wait=0)
        scope.notes.update(model=self.model_name, server=profile.server, window=self.context_window)
        if reply.reasoning:
            scope.notes["reasoning"] = reply.reasoning
        if reply.cut_off:
            scope.notes["cut_off"] = True
        return prompt.shape.from_json(reply.text) if prompt.shape and profile.server == "ollama" else reply.text

    def _adapt(self, failure: Failure, prompt: Prompt, request: dict[str, Any]) -> bool:
        """Learn from a refusal, and say whether the next request will differ. Each lesson can only shrink it."""
        if isinstance(failure, FieldRefused) and failure.field not in self.extra_body:
            self._profile.refused_fields.add(failure.field)
            return True
        if isinstance(failure, PromptTooLong) and prompt.window:
            size = _size(request["messages"])
            stated = failure.window and failure.window < min(self.context_window, prompt.window, size)
            smaller = failure.window if stated and failure.window else min(size * 3 // 4, prompt.window - 1)
            if _size(fit(prompt.messages, smaller)) < size:
                self._context_window = smaller
                return True
        return False

    def _error(self, failure: Failure, attempts: int) -> LLMError:
        message = f"The model server at {public_url(self.base_url or '')} gave no answer: {failure}"
        if isinstance(failure, UnknownModel):
            self._probe()
            if self._profile.models:
                message += f" It offers: {', '.join(self._profile.models[:20])}."
        return LLMError(message + (f" Tried {attempts} times." if attempts > 1 else ""))


def _for_thinkers(hints: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in hints.items() if name in _HINTS_FOR_THINKERS}


def _size(messages: list[ChatMessage]) -> int:
    return sum(estimate_tokens(message["content"]) for message in messages)
