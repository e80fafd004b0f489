"""Keeps API keys out of cassettes, logs and errors."""

import json
import os
import re
import threading
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from urllib.parse import quote

from zteam.commons.errors import ToolError
from zteam.commons.text import before_any_start_of

# Shorter values are placeholders such as "none" or "EMPTY", and hiding them would mangle ordinary text.
_SHORTEST_KEY = 8
_SHORTEST_WORD_KEY = 12
_KEY_VARIABLES = ("API_KEY", "SECRET_KEY", "ACCESS_KEY", "_TOKEN", "_SECRET", "PASSWORD")
_PASSWORD_IN_URL = re.compile(r"(://[^/\s:@]{0,200}:)[^\s/]{1,200}@")
_SECRET_HEADER_NAME = re.compile(r"auth(?!or\b)|key|token|secret|passw|credential|signature|cookie|jwt", re.IGNORECASE)
_SECRET_HEADER_VALUE = re.compile(r"^(bearer |basic |sk-)|(?=[a-z]*\d)[a-z\d]{20}", re.IGNORECASE)
_MOST_RECENT_KEYS = 128

_lasting: set[str] = set()
_in_use: Counter[str] = Counter()
_recent: deque[str] = deque(maxlen=_MOST_RECENT_KEYS)
_keys: tuple[str, ...] = ()  # all of those, longest first, since one may hold another
_lock = threading.Lock()
has_strangers: ContextVar[bool] = ContextVar("zteam_has_strangers", default=False)  # the run is a served one


def remember_key(key: str | None) -> None:
    """Have `scrub` hide this key from now on."""
    if key and key not in _lasting and _is_worth_hiding(key):
        with _lock:
            _lasting.update(_spellings(key))
            _gather_keys()


@contextmanager
def short_lived_key(key: str) -> Iterator[None]:
    """Have `scrub` hide this key during the block, and until many newer ones have been used.

    There may be a new one for each request, so they cannot all be kept.
    """
    spellings = _spellings(key) if _is_worth_hiding(key) else set()
    with _lock:
        _in_use.update(spellings)
        if not spellings.issubset(_keys):
            _gather_keys()
    try:
        yield
    finally:
        with _lock:
            for each in spellings:
                _in_use[each] -= 1
                if not _in_use[each]:
                    del _in_use[each]
                if each in _recent:
                    _recent.remove(each)
                _recent.append(each)


def _is_worth_hiding(key: str) -> bool:
    return len(key) >= (_SHORTEST_WORD_KEY if key.isalpha() else _SHORTEST_KEY)


def _spellings(key: str) -> set[str]:
    return {key, quote(key, safe="", errors="replace")}


def _gather_keys() -> None:
    global _keys
    _keys = tuple(sorted({*_lasting, *_in_use, *_recent}, key=len, reverse=True))


def remember_environment_keys() -> None:
    """Users' own tools read keys from the environment and from `.env`, and quote them in errors."""
    from dotenv import find_dotenv
    from dotenv.parser import parse_stream

    remember_keys_in(dict(os.environ))
    with suppress(OSError), Path(find_dotenv(usecwd=True)).open(encoding="utf-8-sig", errors="replace") as file:
        remember_keys_in({each.key: each.value.strip() for each in parse_stream(file) if each.key and each.value})


def remember_keys_in(variables_or_headers: Mapping[str, str]) -> None:
    for name, value in variables_or_headers.items():
        if name.upper().replace("-", "_").endswith(_KEY_VARIABLES):
            remember_key(value)
        elif name.lower() == "authorization":
            remember_key(value.rpartition(" ")[2])


def is_secret_header(name: str, value: str) -> bool:
    """Whether its name, or the form of its value, is that of a credential."""
    return bool(_SECRET_HEADER_NAME.search(name) or _SECRET_HEADER_VALUE.search(value))


def remember_secret_headers(headers: Mapping[str, str]) -> None:
    """Have `scrub` hide each one that looks secret, also where it is quoted without its scheme or a cookie's name."""
    for name, value in headers.items():
        if is_secret_header(name, value):
            cookies = [each.partition("=")[2] for each in value.split(";")] if name.lower() == "cookie" else []
            for each in (value, value.rpartition(" ")[2], *cookies):
                remember_key(each)


def scrub(text: str) -> str:
    for key in _keys:
        if key in text:
            text = text.replace(key, "[hidden key]")
    return text


def before_an_unfinished_key(text: str) -> str:
    """For text that is shown in pieces. A key that two of them shared would escape `scrub`."""
    start = before_any_start_of(text, _keys)
    if len(text) - len(start) == 1 and start[-1:].isascii() and start[-1:].isalpha():  # it only ends a word
        return text
    while scrub(start) + scrub(text[len(start) :]) != scrub(text):  # the cut is inside a whole key
        start = start[:-1]
    return start


def scrubbed_json(data: Any, *, ensure_ascii: bool = False, sort_keys: bool = False) -> str:
    """Value by value, since a key may be a number, or hold a character that JSON escapes."""
    text = json.dumps(data, ensure_ascii=ensure_ascii, sort_keys=sort_keys)
    if not any(json.dumps(key, ensure_ascii=ensure_ascii)[1:-1] in text for key in _keys):
        return text
    return json.dumps(_scrub_values(json.loads(text)), ensure_ascii=ensure_ascii)


def _scrub_values(data: Any) -> Any:
    if isinstance(data, dict):
        return {scrub(name): _scrub_values(value) for name, value in data.items()}
    if isinstance(data, list):
        return list(map(_scrub_values, data))
    return data if (hidden := scrub(str(data))) == str(data) else hidden


def describe_error(error: BaseException) -> str:
    """`Type: message`, safe to show to a model or write down."""
    remember_environment_keys()
    error = innermost(error)
    return without_secrets(f"{type(error).__name__}: {error}".removesuffix(": "))


def without_secrets(text: str) -> str:
    """For errors, which quote the addresses that they could not reach."""
    return _PASSWORD_IN_URL.sub(r"\1[hidden key]@", scrub(text))


def innermost(error: Any) -> Any:
    """A group's own message only counts its errors."""
    return innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def error_for_a_model(error: BaseException) -> str:
    """What a model reads, it may repeat to a stranger. An MCP tool's error was written for it."""
    error = innermost(error)
    return type(error).__name__ if has_strangers.get() and not isinstance(error, ToolError) else describe_error(error)
