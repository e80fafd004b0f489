"""Which server to call, and with which key. A key only goes to the address that it was configured with."""

import os
import re
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any
from urllib.parse import urlsplit

from zteam.commons.errors import ConfigError
from zteam.commons.keys import is_secret_header, remember_key, remember_secret_headers
from zteam.commons.settings import read_dotenv, refuse_stray_address, setting
from zteam.llm.facts import LOCAL_MODEL

OPENAI_URL = "https://api.openai.com/v1"
LOCAL_VARIABLE = "ZTEAM_LOCAL_MODEL"
_OPENAI_NAMES = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL")
_OLD_URL_NAME = "OPENAI_API_BASE"
_ZIGENT_NAMES = ("ZISHU_API_KEY", "base_url", "chat_model")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADERS_OF_THE_CLIENT = ("connection", "content-length", "content-type", "host", "transfer-encoding")

KeyFunction = Callable[[], str | Awaitable[str]]


@dataclass(frozen=True)
class Endpoint:
    key: str | None = field(repr=False)
    url: str | None
    model: str | None
    is_local: bool = field(default=False, kw_only=True)


class Credentials:
    """What a program gives for its requests besides a fixed key: headers, and a function that makes keys."""

    def __init__(self, api_key: str | KeyFunction | None = None, headers: Mapping[str, str] | None = None) -> None:
        if not (api_key is None or isinstance(api_key, str) or callable(api_key)):
            raise ConfigError(f"api_key is a string, or a function that returns one, not {type(api_key).__name__}.")
        self.key_function = api_key if callable(api_key) else None
        self.makes_keys = callable(api_key)
        self.headers = _checked_headers({} if headers is None else headers)
        if api_key and "authorization" in self.headers:
            raise ConfigError("api_key is sent as the Authorization header, which headers has too. Give only one.")
        self._left_out: list[str] = []
        remember_secret_headers(self.headers)

    @property
    def secret_headers(self) -> dict[str, str]:
        return {name: value for name, value in self.headers.items() if is_secret_header(name, value)}

    def check(self) -> None:
        """Raise if a pickle has lost any. This waits for the first live call, because a replay needs none."""
        if self._left_out:
            raise ConfigError(
                f"This LLM came from a pickle, which holds no secrets, so it lacks {' and '.join(self._left_out)}. "
                "Make the LLM in the process that uses it."
            )

    def __getstate__(self) -> dict[str, Any]:
        """A secret is kept only as a name: that of a module's function, or of the variable that holds the value."""
        secret, variables = self.secret_headers, {value: name for name, value in os.environ.items()}
        return vars(self) | {
            "key_function": self.key_function if _is_pickled_by_name(self.key_function) else None,
            "headers": {name: value for name, value in self.headers.items() if name not in secret},
            "variables": {name: variables.get(value) for name, value in secret.items()},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        found = {name: os.environ.get(variable or "") for name, variable in state.pop("variables").items()}
        vars(self).update(state)
        self.headers |= _checked_headers({name: value for name, value in found.items() if value})
        lost = [f"the header {name}" for name, value in found.items() if not value]
        lost += ["its api_key function"] * (self.makes_keys and self.key_function is None)
        self._left_out = list(dict.fromkeys([*self._left_out, *lost]))
        remember_secret_headers(self.headers)


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """With names in lower case. No error quotes a value, or a bad name, which may be a whole line with its key."""
    if not isinstance(headers, Mapping):
        raise ConfigError(f'headers is a dict, such as {{"api-key": "..."}}, not {type(headers).__name__}.')
    checked: dict[str, str] = {}
    for number, (name, value) in enumerate(headers.items(), 1):
        if not (isinstance(name, str) and _HEADER_NAME.fullmatch(name)):
            raise ConfigError(f"The name of header {number} is not valid. Use letters, digits and hyphens, as in X-Id.")
        if name.lower() in _HEADERS_OF_THE_CLIENT:
            raise ConfigError(f"zteam sets the header {name} itself. Take it out of headers.")
        if name.lower() in checked:
            raise ConfigError(f"headers has {name} twice. The case of a header's name does not count.")
        if not isinstance(value, str):
            raise ConfigError(f"The value of the header {name} must be a string, not {type(value).__name__}.")
        if not fits_a_header(value.strip()):
            raise ConfigError(f"The value of the header {name} must be one line of printable ASCII.")
        checked[name.lower()] = value.strip()
    return checked


def fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


def _is_pickled_by_name(function: object) -> bool:
    """Any other callable is pickled with what it holds, which may be its last key."""
    if not isinstance(function, FunctionType):
        return False
    return getattr(sys.modules.get(function.__module__), function.__qualname__, None) is function


def find_endpoint(key: str | None, url: str | None, model: str | None, *, makes_keys: bool = False) -> Endpoint:
    """Fill in what was not given. Each family of names, in the environment or in `.env`, is one key and address.

    A program that `makes_keys` with a function gets none from there, and its address is found as for a key it gave.
    """
    dotenv = {} if key and url and model else read_dotenv()
    exported = {name: os.environ.get(name, "").strip() for name in (*_OPENAI_NAMES, *_ZIGENT_NAMES, _OLD_URL_NAME)}
    for values in (exported, dotenv):
        values["OPENAI_BASE_URL"] = values.get("OPENAI_BASE_URL") or values.get(_OLD_URL_NAME, "")
    families = (_OPENAI_NAMES, _ZIGENT_NAMES)
    sources = [Endpoint(*(exported[name] or None for name in names)) for names in families]
    sources += [Endpoint(*(dotenv.get(name.upper()) or None for name in names)) for names in families]
    key, url = (key or "").strip(), (url or "").strip()
    for each in (key, *(source.key for source in sources)):
        remember_key(each)

    # `load_dotenv()` copies the file's address into the environment, beside a key that was never meant for it.
    for index, (shell, file) in enumerate(zip(sources[:2], sources[2:], strict=True)):
        if file.url and shell.url == file.url and not file.key:
            sources[index] = Endpoint(None, shell.url, shell.model)

    # OpenAI's key with no address beside it is meant for OpenAI, but a server that is named anywhere comes first.
    addressed = [source for source in sources if source.url]
    is_default = not (url or addressed)
    addressed += [Endpoint(each.key, OPENAI_URL, each.model) for each in sources[::2] if each.key and not each.url]
    if url:
        candidates = [source for source in addressed if _same_address(source.url or "", url)]
    elif key and any(source.key == key for source in sources):
        candidates = [source for source in addressed if source.key == key]
    elif key or makes_keys:
        candidates = [source for source in sources if source.url]
    else:
        candidates = [source for source in addressed if _same_address(source.url or "", addressed[0].url or "")]

    if is_default and candidates:
        refuse_stray_address()
    return Endpoint(
        key or next((source.key for source in candidates if source.key and not makes_keys), None),
        url or next((source.url for source in candidates), None),
        model or next((source.model for source in (*sources[:2], *candidates, *sources) if source.model), None),
    )


def local_endpoint() -> Endpoint | None:
    """The model that the settings ask a plain `LLM()` to run in this process's own engine."""
    model = setting(LOCAL_VARIABLE)
    return (
        Endpoint(None, None, LOCAL_MODEL if model.lower() in ("default", "1", "true", "yes") else model, is_local=True)
        if model and model.lower() not in ("0", "false", "no", "off")
        else None
    )


def check_endpoint(key: str | None, url: str | None) -> str:
    """The address to call. This waits for the first live call, because a replay needs no settings."""
    if not url:
        raise ConfigError(
            "No model server is configured. Put its address in a .env file in the working folder, for example "
            "OPENAI_BASE_URL=http://127.0.0.1:8080/v1, or pass LLM(base_url=...). To run a small model with no server, "
            "add --local to the command, or use LLM.local()."
        )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ConfigError(f"The server's address should look like http://127.0.0.1:8080/v1, not {public_url(url)!r}.")
    if key and not fits_a_header(key):
        raise ConfigError("The API key holds a character that no key has, such as a curly quote or a line break.")
    return url.rstrip("/").removesuffix("/chat/completions")


def public_url(url: str) -> str:
    """Without a password or query, either of which may be a key."""
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]


def _same_address(first: str, second: str) -> bool:
    return first.rstrip("/").lower() == second.rstrip("/").lower()
