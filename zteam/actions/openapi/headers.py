"""The user's own headers: what they are for a request, and how they are kept from a model."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus

from zteam.commons.errors import ConfigError, Retry
from zteam.commons.keys import remember_keys_in, scrub
from zteam.runtime.awaiting import settled
from zteam.runtime.scope import current_context, program_error

GivenHeaders = Mapping[str, str | Callable[[Any], Any]] | Callable[[Any], Any] | None

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HOLD_NO_KEY = {"accept", "accept-encoding", "accept-language", "content-type", "user-agent"}
# HTTP's own, which say who asks, where a request goes, or how it is read.
_NEVER_A_MODELS = {"accept", "accept-encoding", "authorization", "connection", "content-length", "content-type"}
_NEVER_A_MODELS |= {"cookie", "expect", "host", "proxy-authorization", "te", "transfer-encoding", "upgrade"}
_NEVER_A_MODELS |= {"content-encoding", "x-http-method", "x-http-method-override", "x-method-override"}
_SHORTEST_KEY, _SHORTEST_WORD_KEY = 8, 12  # as in commons.keys: hiding less would mangle ordinary text


class Headers:
    """A mapping whose values are text or functions of the run's context, or one such function that gives them all."""

    def __init__(self, given: GivenHeaders) -> None:
        if not (given is None or callable(given) or isinstance(given, Mapping)):
            raise ConfigError("headers is a dict, or a function of the run's context that returns one.")
        self._function = given if callable(given) else None
        self._named = dict(given) if isinstance(given, Mapping) else {}
        _checked(dict.fromkeys(self._named, ""))
        self.fixed = _checked({name: value for name, value in self._named.items() if not callable(value)})
        remember_keys_in(self.fixed)

    def __bool__(self) -> bool:
        return bool(self._function or self._named)

    def __reduce__(self) -> Any:
        return Headers, (self._function or self._named,)

    def reserves(self, place: str, name: str) -> bool:
        """Whether a model must not set this parameter. A function might set any header, so it reserves them all."""
        if place == "header":
            return bool(self._function) or _spelling(name) in {*_NEVER_A_MODELS, *map(_spelling, self._named)}
        if place == "cookie":
            own = [value for header, value in self._named.items() if header.lower() == "cookie"]
            return bool(self._function) or any(callable(each) or name in dict(_cookies(each)) for each in own)
        return False

    def now(self) -> dict[str, str]:
        """The headers for the current run. If they cannot be made, nothing has been sent."""
        context = current_context()
        try:
            if self._function:
                given = settled(self._function(context))
            else:
                given = {name: settled(each(context)) if callable(each) else each for name, each in self._named.items()}
        except Retry:
            raise
        except Exception as error:
            failure = f"The function in headers raised {type(error).__name__}"  # its message may quote a key
        else:
            try:
                return _checked({name: value for name, value in _as_mapping(given).items() if value is not None})
            except ConfigError as error:
                raise Retry(str(error)) from None
        if context is None:
            raise program_error(f"{failure}, and the run has no context. Pass run(task, context=...).")
        raise Retry(f"{failure}.")


class Secrets:
    """Hides the values of some headers. Each user's token is hidden here, since `remember_key` would keep them all."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        keys = {key for name, value in headers.items() for key in _keys_in(name.lower(), value)}
        long = (key for key in keys if len(key) >= (_SHORTEST_WORD_KEY if key.isalpha() else _SHORTEST_KEY))
        self._forms = sorted({form for key in long for form in _forms_of(key)}, key=len, reverse=True)

    def from_text(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, "[hidden key]")
        return scrub(text)

    def from_data(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self.from_text(name): self.from_data(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self.from_data(each) for each in data]
        return data if (hidden := self.from_text(str(data))) == str(data) else hidden


def merged(*layers: Mapping[str, str]) -> dict[str, str]:
    """The headers of all layers, of which a later one wins. Cookies are put together, with the later ones first."""
    headers: dict[str, str] = {}
    for name, value in (each for layer in layers for each in layer.items()):
        is_another_cookie = name.lower() == "cookie" and "cookie" in headers
        headers[name.lower()] = f"{value}; {headers['cookie']}" if is_another_cookie else value
    return headers


def _as_mapping(given: Any) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping):
        raise ConfigError(f"The function in headers must return a dict, and it returned a {type(given).__name__}.")
    return given


def _checked(headers: Mapping[Any, Any]) -> dict[str, str]:
    checked = {}
    for name, value in headers.items():
        if not (isinstance(name, str) and HEADER_NAME.fullmatch(name)):
            raise ConfigError("A name in headers is not one that HTTP allows: it can have no space or colon.")
        text = checked[name] = str(value).strip()
        if not (isinstance(value, str | int) and text.isascii() and text.isprintable()):
            raise ConfigError(f"The header {name} must be one line of ASCII text.")
    return checked


def _spelling(name: str) -> str:
    return name.lower().replace("_", "-")  # many servers make no difference


def _cookies(header: str) -> Iterator[tuple[str, str]]:
    for name, _, value in (each.strip().partition("=") for each in header.split(";")):
        yield name, value.strip('"')


def _keys_in(name: str, value: str) -> Iterator[str]:
    """The value, and each part of it that a service might repeat alone."""
    if name in _HOLD_NO_KEY:
        return
    scheme, _, credentials = value.rpartition(" ")
    yield from (credentials, *(each for _, each in _cookies(value.replace(",", ";"))), value)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(credentials).decode().partition(":")
            yield password or user


def _forms_of(key: str) -> set[str]:
    in_json = json.dumps(key)[1:-1]
    return {key, quote(key), quote(key, ""), quote_plus(key), html.escape(key), in_json, in_json.replace("/", r"\/")}
