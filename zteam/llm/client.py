"""`LLM`: a model behind any OpenAI-compatible server. It retries what fails on the way, and never judges a reply."""

import os
import random
import threading
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from zteam.commons.chat import ModelRequest, Prompt, Reply
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.network import is_private
from zteam.commons.results import usage_of_reply
from zteam.commons.text import as_text, estimate_tokens
from zteam.llm import facts, wire
from zteam.llm.drafting import Follower, opens_with_untagged_reasoning
from zteam.llm.endpoint import (
    Credentials,
    Endpoint,
    KeyFunction,
    check_endpoint,
    find_endpoint,
    local_endpoint,
    public_url,
)
from zteam.llm.facts import Remedy
from zteam.llm.failures import EmptyReply, Failure, raise_if_refused
from zteam.llm.formats import CONSTRAINING, FORMATS, FormatName, preferences
from zteam.llm.model import TypedModel
from zteam.llm.profile import Profile
from zteam.llm.replies import read_completion, split_parts, token_counts
from zteam.llm.tuned import TUNED_WINDOW, Tuning
from zteam.llm.window import DEFAULT_WINDOW, refuse_too_long, size_of, within
from zteam.runtime.scope import Scope, this_scope

if TYPE_CHECKING:
    from zteam.llm.local.transport import LocalTransport
    from zteam.llm.transport import Transport

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60
_TUNED_FORMATS = ("grammar", "text")
# How `local` reaches `__init__`, through any subclass's own.
_chosen: ContextVar[Endpoint | None] = ContextVar("zteam_endpoint", default=None)


class LLM(TypedModel):
    """A model behind any server that speaks OpenAI's chat API. One object serves any number of agents and threads.

    A key, address or model that you leave out is read from the environment, and then from `.env`. Nothing is sent
    until the first live call, so a replay needs none of them.

    Args:
        api_key: The key, or a function that returns one. The function may be async, and is called for each request.
            The default is `OPENAI_API_KEY`, which goes only to the address that is set beside it.
        base_url: The server's address, such as `http://127.0.0.1:8080/v1`. The default is `OPENAI_BASE_URL`.
        model_name: The model to ask. The default is `OPENAI_MODEL`, or else the server's only model.
        temperature: How freely the model samples. By default agents use 0, or 0.6 for a model that thinks.
        max_tokens: The most tokens in one reply. By default agents allow 1,024, and more where a reply needs it.
        context_window: The tokens that the model can hold. The default is what the server reports, or else 32,768.
        timeout: The seconds that one whole request may take.
        max_retries: How often to try again after a lost connection, a timeout, a throttle, a server error, or an
            empty or garbled reply.
        extra_body: More fields for each request, which are sent as they are.
        guide: `False` turns off constraints on replies, and the help that agents give to a small model.
        max_concurrency: The most requests at once. Others wait for their turn.
        format: How the model writes its calls: `"native"`, `"grammar"`, `"json"` or `"text"`. By default it is chosen
            to suit the server.
        tuned: The folder that `zteam tune` made, if this server runs that model.
        headers: More HTTP headers for each request.

    Raises:
        ConfigError: An argument is not valid, or `.env` cannot be read.
    """

    _credentials = Credentials()  # for a pickle of an earlier release

    def __init__(
        self,
        api_key: str | KeyFunction | None = None,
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
        format: FormatName | None = None,
        tuned: str | os.PathLike[str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        if (
            min(timeout, max_concurrency) <= 0
            or max_retries < 0
            or (context_window is not None and context_window <= 0)
        ):
            raise ConfigError(
                "timeout, max_concurrency and context_window must be positive, and max_retries must not be negative."
            )
        if format not in (None, *FORMATS):
            raise ConfigError(f"format is one of {', '.join(FORMATS)}, or None; not {format!r}.")
        if format in CONSTRAINING and not guide:
            raise ConfigError(f"format={format!r} is a constraint, and guide=False turns those off. Give only one.")
        self._credentials = Credentials(api_key, headers)
        key, makes_keys = api_key if isinstance(api_key, str) else None, self._credentials.makes_keys
        is_plain = not (key or makes_keys or base_url or model_name)
        self._endpoint = (
            _chosen.get()
            or (is_plain and local_endpoint())
            or find_endpoint(key, base_url, model_name, makes_keys=makes_keys)
        )
        self.model_name = self._endpoint.model
        self._tuning = Tuning.read(tuned) if tuned else None
        if self._endpoint.is_local and not tuned:
            self._tuning = Tuning.found_in(self.model_name or "")
        if self._tuning and format not in (None, *_TUNED_FORMATS):
            raise ConfigError(f"A tuned model was trained on calls as text, so its format cannot be {format!r}.")
        self.temperature = temperature
        self.max_tokens = max_tokens
        self.timeout = timeout
        self.max_retries = max_retries
        self.extra_body = dict(extra_body or {})
        self.guide = guide
        self.format = format
        self._max_concurrency = max_concurrency
        self._context_window = context_window
        self._profile = Profile()
        self._probed = False
        self._transport: Transport | LocalTransport | None = None
        self._lock = threading.RLock()

    @classmethod
    def local(cls, model: str | os.PathLike[str] | None = None, **options: Any) -> Self:
        """Make a model that zteam runs on this machine, with no server. It needs the extra `local`.

        Nothing is downloaded or loaded until the first live call.

        Args:
            model: A Hugging Face id, a folder or a `.gguf` file. A colon and a name, as in `publisher/name:Q8_0`,
                choose among GGUF files. The default is `ZTEAM_LOCAL_MODEL`, or else SmolLM3-3B.
            **options: Any keywords of `LLM` except `api_key`, `base_url`, `model_name` and `headers`.

        Returns:
            An `LLM` that reads text only, within 8,192 tokens unless `context_window` is given.
        """
        if given := options.keys() & {"api_key", "base_url", "headers", "model_name"}:
            raise ConfigError(f"A local model takes no {', '.join(sorted(given))}.")
        endpoint = Endpoint(None, None, os.fspath(model), is_local=True) if model else local_endpoint()
        token = _chosen.set(endpoint or Endpoint(None, None, facts.LOCAL_MODEL, is_local=True))
        try:
            return cls(**options)
        finally:
            _chosen.reset(token)

    def __repr__(self) -> str:
        if self._endpoint.is_local:
            return f"LLM.local({self.model_name!r})"
        return f"LLM(base_url={public_url(self.base_url or '')!r}, model_name={self.model_name!r})"

    def __deepcopy__(self, memo: dict[int, Any]) -> "LLM":
        return self  # copies of an agent share its connections

    def __getstate__(self) -> dict[str, Any]:
        """A key that the settings hold is read from them again, and so stays out of a pickle."""
        state = vars(self) | {"_transport": None, "_lock": None}
        is_set = self.api_key and self.api_key == find_endpoint(None, self.base_url, self.model_name).key
        return state | {"_endpoint": replace(self._endpoint, key=None)} if is_set else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
        if self.base_url and not self._credentials.makes_keys:
            self._endpoint = find_endpoint(self.api_key, self.base_url, self._endpoint.model)

    @property
    def api_key(self) -> str | None:
        """The fixed key, which is `None` where a function makes them."""
        return self._endpoint.key

    @property
    def base_url(self) -> str | None:
        """Read-only, so that the key cannot be carried to another address."""
        return self._endpoint.url

    @property
    def is_hosted(self) -> bool:
        """Whether its server is outside this machine and the private network."""
        return bool(self.base_url) and not is_private(urlsplit(self.base_url or "").hostname or "")

    @property
    def is_tuned(self) -> bool:
        """Whether `zteam tune` made it."""
        return self._tuning is not None

    @property
    def context_window(self) -> int:
        """In tokens: what was given, else what the server reported, else a guess."""
        assumed = facts.SERVER_BY_OWNER[facts.LOCAL_OWNER].assumed_window if self._endpoint.is_local else None
        return self._context_window or self._profile.window or assumed or DEFAULT_WINDOW

    def reply_to(self, prompt: Prompt) -> Reply:
        if not self._tuning:
            return self._complete(prompt)
        if learned := self._tuning.as_learned(prompt, min(self.context_window, TUNED_WINDOW)):
            reply = self._complete(learned)
            if prompt.is_side_question:
                return reply
            return replace(reply, is_unsure=self._tuning.doubts(reply.sureness or 0))
        if prompt.is_side_question:  # no label is safer than a guess
            return Reply("", is_unsure=True)
        if agent := this_scope().agent:
            why = "a hook rewrites its prompt" if prompt.edited else "it was given no such runs"
            warnings.warn(f"{self!r} was not tuned for what {agent} asks of it, as {why}.", stacklevel=2)
        return replace(self._complete(prompt), is_unsure=True)

    def _learn_window(self) -> None:
        """Ask the server now what the first call would. If it is away, that call asks again and reports it."""
        with self._lock, suppress(Failure, ConfigError):
            if not self._probed:
                self._probe(this_scope())
                self._probed = self._probed and bool(self._profile.models)

    def _complete(self, prompt: Prompt) -> Reply:
        scope, transport = this_scope(), self._connect()
        failures, deadline = 0, time.monotonic() + self.timeout
        write = partial(self._write, scope=scope)
        while True:
            scope.run.check()
            sent = None
            try:
                if prompt.window or not self.model_name or self._endpoint.is_local:
                    self._probe(scope)
                scope.served_by = self.model_name, self._profile.server.name
                sent = format, request, body = write(prompt)
                if prompt.draft:
                    answer_in = FORMATS[format].answer_in(prompt, request)
                    scope.follower = Follower(prompt.draft, answer_in, self._profile, self.model_name or "")
                reply = self._send(transport, body, request, scope)
                return replace(FORMATS[format].read(reply, prompt), format=format)
            except Failure as failure:
                scope.run.check()
                scope.seconds_left(self.timeout)
                # A lesson only ever takes something away from a request, or adds it once, so this ends.
                if sent and _may_be_due_to_earlier_images(failure, sent[1]):
                    write = partial(write, recalls_images=False)
                    warnings.warn(f"{self!r} goes on without the images of earlier turns: {failure}", stacklevel=2)
                    continue
                if sent and self._learn(failure, prompt, *sent) and write(prompt)[2] != sent[2]:
                    continue
                is_loading = failure.remedy is Remedy.WAIT and time.monotonic() < deadline
                failures += not is_loading
                may_retry = failure.remedy is Remedy.RETRY and failures <= self.max_retries
                if not (is_loading or may_retry) or (failure.wait or 0) > _LONGEST_WAIT:
                    raise self._error(failure, failures, scope) from None
                self._probed = self._probed and bool(self._profile.models)  # it may have been starting up
                if isinstance(failure, EmptyReply):
                    prompt = replace(prompt, settings=wire.for_thinking(prompt.settings))
                backoff = min(_FIRST_WAIT * 2 ** max(failures - 1, 0), 8) * random.uniform(0.75, 1)
                wait = backoff if failure.wait is None else failure.wait
            scope.run.sleep(scope.seconds_left(wait) if wait else 0)

    def _connect(self) -> "Transport | LocalTransport":
        with self._lock:
            if self._transport is None and self._endpoint.is_local:
                from zteam.llm.local.transport import LocalTransport

                self._transport = LocalTransport(self._endpoint.model or "")
            if self._transport is None:
                url = check_endpoint(self.api_key, self.base_url)
                self._credentials.check()
                from zteam.llm.transport import Transport

                self._profile.is_hosted = self.is_hosted
                self._transport = Transport(url, self.api_key, self._credentials, self._max_concurrency)
            return self._transport

    def _probe(self, scope: Scope) -> None:
        with self._lock:
            if self._probed:
                return
            profile, transport, seconds = self._profile, self._connect(), scope.seconds_left(self.timeout)
            profile.read_listing(transport.look_up("models", seconds, scope), self.model_name)
            if not self.model_name and len(profile.models) > 1:
                names = ", ".join(profile.models[:20])
                raise ConfigError(f"Set OPENAI_MODEL or LLM(model_name=...) to one of: {names}.")
            if self.format == "grammar" and not profile.server.grammar_field:
                raise ConfigError(f"{profile.server.name} takes no grammar. Use format={profile.server.format!r}.")
            self.model_name = self.model_name or next(iter(profile.models), None)
            if not self._tuning:  # whose prompts take no addition
                properties = transport.look_up("../props", seconds, scope) if profile.server.describes_template else {}
                profile.read_template(properties, self.model_name)
            self._probed = bool(self.model_name)

    def _formats(self) -> list[tuple[str, str]]:
        ranked = preferences(self.format, self.guide, self._profile)
        return [each for each in ranked if each[0] in _TUNED_FORMATS] if self._tuning else ranked

    def _write(
        self, prompt: Prompt, scope: Scope, recalls_images: bool = True
    ) -> tuple[str, ModelRequest, dict[str, Any]]:
        profile, window = self._profile, self.context_window
        prompt = within(prompt, window)  # which may have been learnt since the prompt was written
        format = next(name for name, _ in self._formats() if FORMATS[name].suits(prompt))
        if self.format == "native" and prompt.settings.stop and not prompt.with_native_calls:
            warnings.warn(f"A hook works on the prompt as text, so it is sent as {format}, not native.", stacklevel=2)
        request = FORMATS[format].write(prompt, profile)
        if not recalls_images or "images" in profile.refused:
            request = replace(request, messages=[replace(each, earlier_images=()) for each in request.messages])
        is_known = self._context_window or (profile.window and not self._endpoint.is_local)
        if is_known and not prompt.may_overflow:
            refuse_too_long(request, window)
        given = {"temperature": self.temperature, "max_tokens": self.max_tokens, **self.extra_body}
        if self._tuning:
            given |= {"logprobs": True, "top_logprobs": 1}
        is_watched = scope.run.streaming and not prompt.is_side_question
        if (is_watched or Remedy.STREAM in profile.needs) and "stream" not in profile.refused:
            given |= {"stream": True, "stream_options": {"include_usage": True}}
        body = {"model": self.model_name or "", **wire.request_body(request, profile, window)}
        body |= {name: value for name, value in given.items() if value is not None}
        if profile.highest_cap and body["max_tokens"]:
            body["max_tokens"] = min(body["max_tokens"], profile.highest_cap)
        return format, request, wire.without_refused(body, profile.refused)

    def _send(
        self, transport: "Transport | LocalTransport", body: dict[str, Any], request: ModelRequest, scope: Scope
    ) -> Reply:
        """The model's reply, even if the server passed it on as an error."""
        try:
            completion = transport.complete(body, scope.seconds_left(self.timeout), scope)
            raise_if_refused(completion, body)
        except Failure as failure:
            if failure.remedy is not Remedy.TELL_THE_MODEL:
                raise
            completion = {"choices": [{"message": {"content": failure.written or "..."}}]}
            return replace(self._accept(completion, request, scope), is_miswritten=True)
        return self._accept(completion, request, scope)

    def _accept(self, completion: Any, request: ModelRequest, scope: Scope) -> Reply:
        profile, reply = self._profile, read_completion(completion)
        read, written, reasoned = token_counts(completion)
        # Without the server's counts, estimates keep a token budget from being endless.
        if written is None:
            written = estimate_tokens(reply.text + reply.reasoning + as_text(reply.calls or ""))
        read = size_of(request.messages) if read is None else read
        scope.charge(usage_of_reply(self.model_name or "default", read, written))
        # A template that opens a think block makes llama.cpp report what a grammar wrote as reasoning.
        is_unsaid = isinstance(request.constraint, str) and not (reply.text or reply.calls or reply.cut_off)
        if is_unsaid and profile.server.constrains_reasoning and "reasoning_content" in reply.echo:
            reply = Reply(reply.reasoning)
        profile.thinks = profile.thinks or bool(reply.reasoning or reasoned)
        if not (profile.opens_reasoning or reply.cut_off):
            content, _ = split_parts(completion["choices"][0]["message"].get("content"))
            profile.opens_reasoning = opens_with_untagged_reasoning(content)
        server = facts.SERVER_BY_FINGERPRINT.get(str(completion.get("system_fingerprint")))
        if server and profile.window is None:
            profile.server, profile.window = server, server.assumed_window
        if not (reply.text or reply.calls):
            cause = "the model used all its tokens on reasoning. Raise max_tokens" if reply.cut_off else "no content"
            raise EmptyReply(f"its reply was empty ({cause}).", Remedy.RETRY, wait=0)
        return replace(reply, model=self.model_name, server=profile.server.name, window=self.context_window)

    def _learn(
        self, failure: Failure, prompt: Prompt, format: str, request: ModelRequest, body: dict[str, Any]
    ) -> bool:
        """Whether a refusal taught anything."""
        profile, remedy = self._profile, failure.remedy
        cap = body.get("max_tokens") or body.get("max_completion_tokens") or 0
        if remedy is Remedy.DROP_FIELD and failure.field in self.extra_body:
            return False
        if remedy is Remedy.DROP_FORMAT or failure.field in wire.FORMAT_FIELDS:
            profile.refused |= {format} - {"text"}
            self._warn_if(format == self.format, f"format={format!r}")
        elif remedy is Remedy.DROP_FIELD:
            profile.refused.add(failure.field)
            self._warn_if(failure.field == "temperature" and self.temperature is not None, "your temperature")
        elif remedy is Remedy.DROP_IMAGES:
            if any(each.earlier_images or (each.images and not each.opens_task) for each in request.messages):
                told = "so it is only told of the images of tools and of earlier turns"
                warnings.warn(f"{self!r} cannot see, {told}.", stacklevel=2)
            profile.refused.add("images")
        elif remedy is Remedy.SHORTEN:
            size = request.size
            stated = failure.window and failure.window < min(self.context_window, size)
            smaller = failure.window if stated and failure.window else min(size * 3 // 4, self.context_window - 1)
            shorter = FORMATS[format].write(within(prompt, smaller), profile)
            if shorter.size >= size:
                return False
            self._context_window = smaller
        elif remedy is Remedy.MORE_ROOM and cap < facts.THINKING_TOKENS:
            profile.thinks = True
        elif remedy is Remedy.LOWER_CAP and not self.extra_body.keys() & {"max_tokens", "max_completion_tokens"}:
            lower = failure.limit if failure.limit and failure.limit < cap else cap // 2
            if lower < facts.SMALLEST_CAP:
                return False
            profile.highest_cap = min(lower, profile.highest_cap or lower)
            if self.max_tokens:
                warnings.warn(f"The server refused max_tokens={cap}, so {self!r} goes on with {lower}.", stacklevel=2)
        elif remedy is Remedy.SHORTEN_DESCRIPTIONS:
            profile.longest_description = profile.longest_description or failure.limit or facts.LONGEST_DESCRIPTION
        elif remedy in facts.WAYS_TO_WRITE:
            profile.needs.add(remedy)
        else:
            return False
        return True

    def _warn_if(self, was_asked_for: bool, what: str) -> None:
        if was_asked_for:
            warnings.warn(f"The server refused {what}, so {self!r} goes on without it.", stacklevel=2)

    def _error(self, failure: Failure, attempts: int, scope: Scope) -> LLMError:
        who = (
            f"local model {self.model_name}"
            if self._endpoint.is_local
            else f"model server at {public_url(self.base_url or '')}"
        )
        message = f"The {who} gave no answer: {failure}"
        if failure.remedy is Remedy.LIST_MODELS:
            self._probe(scope)
            if self._profile.models:
                message += f" It offers: {', '.join(self._profile.models[:20])}."
        error = LLMError(message + (f" Tried {attempts} times." if attempts > 1 else ""))
        error.status = failure.status
        return error


def _may_be_due_to_earlier_images(failure: Failure, request: ModelRequest) -> bool:
    """Whether to try without them. One image that a server refuses must not end every later turn of a conversation."""
    is_unexplained = failure.status in (400, 413, 415, 422) and failure.remedy in (Remedy.NONE, Remedy.SHORTEN)
    return is_unexplained and any(each.earlier_images for each in request.messages)
