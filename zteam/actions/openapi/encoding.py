"""Writing arguments into a request, so that each stays a value."""

import json
import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from zteam.actions.parameters import BadArguments

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
SAFE_METHODS = ("GET", "HEAD")
VARIABLE = re.compile(r"\{([^{}]+)\}")
MAX_TARGET = 16_000  # characters of the path and query

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
_SAFE_IN_A_PATH = "/%:@!$&'()*+,;="
_SAFE_IN_A_COOKIE = "!#$&'()*+/:<=>?@[]^`{|}"

_IN_A_PART_NAME = {ord(each): quote(each) for each in '"\\\r\n'}


class Encoded(NamedTuple):
    path: str
    query: str
    headers: dict[str, str]
    content: bytes | None


def is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))


def body_of(listed: dict[str, Any], arguments: dict[str, Any]) -> list[Any]:
    """The request's body in a list, which is empty if it has none."""
    fields = {}
    for name, value in arguments.items():
        sending = listed["arguments"].get(name, {"in": "body", "name": name})
        if sending["in"] == "body":
            if not sending["name"]:
                return [value]
            fields[sending["name"]] = value
    return [fields] if fields or listed["body"].get("required") else []


def encode(listed: dict[str, Any], arguments: dict[str, Any]) -> Encoded:
    """The parts of the request. It raises `BadArguments` for a value that its place cannot hold."""
    template, _, fixed_query = listed["path"].partition("?")
    variables, query, cookies, headers = {}, [quote(fixed_query, _SAFE_IN_A_PATH)], list[str](), {}
    for name, sending in listed["arguments"].items():
        if name not in arguments or sending["in"] == "body":
            continue
        value = json.dumps(arguments[name], ensure_ascii=False) if sending.get("json") else arguments[name]
        if sending["in"] == "path":
            variables[sending["name"]] = _in_a_path(name, value, sending)
        elif sending["in"] == "query":
            query += _pairs(sending["name"], value, sending)
        elif sending["in"] == "cookie":
            cookies.append(f"{sending['name']}={_joined(value, ',', False, _in_a_cookie)}")
        else:
            headers[sending["name"]] = _in_a_header(name, value, sending)
    pieces = VARIABLE.split(template)
    path = "".join(variables[each] if odd % 2 else quote(each, _SAFE_IN_A_PATH) for odd, each in enumerate(pieces))
    if len(path) + sum(map(len, query)) > MAX_TARGET:
        raise BadArguments(f"its address would be longer than {MAX_TARGET:,} characters")
    headers |= {"Cookie": "; ".join(cookies)} if cookies else {}
    content = None
    for body in body_of(listed, arguments):
        headers["Content-Type"], content = _content(listed, body)
    return Encoded(path, "&".join(filter(None, query)), headers, content)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _escaped(value: Any) -> str:
    return quote(_text(value), safe="")


def _in_a_cookie(value: Any) -> str:
    return quote(_text(value), _SAFE_IN_A_COOKIE)


def _joined(value: Any, between: str, explode: bool, write: Callable[[Any], str]) -> str:
    if isinstance(value, dict):
        return between.join(f"{write(key)}{'=' if explode else between}{write(each)}" for key, each in value.items())
    return between.join(map(write, value if isinstance(value, list) else [value]))


def _in_a_path(name: str, value: Any, sending: dict[str, Any]) -> str:
    style, explode = sending["style"], sending["explode"]
    start = {"simple": "", "label": ".", "matrix": f";{_escaped(sending['name'])}="}[style]
    start = ";" if style == "matrix" and explode and isinstance(value, dict) else start
    written = start + _joined(value, start if explode and start else ",", explode, _escaped)
    # Escaping is not enough: servers and proxies undo it, and then resolve the dots.
    if written == start or {"", ".", ".."} & set(re.split("%2F|%5C", written)):
        raise BadArguments(f'{name} is part of an address, so neither it nor a part of it can be empty, "." or ".."')
    return written


def _in_a_header(name: str, value: Any, sending: dict[str, Any]) -> str:
    written = _joined(value, ",", sending["explode"], _text)
    if not (written.isascii() and written.isprintable()):
        raise BadArguments(f"{name} is a header, so it must be one line of ASCII")
    return written.strip()


def _pairs(name: str, value: Any, sending: dict[str, Any]) -> list[str]:
    """The `name=value` pairs of a query or a form."""
    style, explode = sending.get("style", "form"), sending.get("explode", True)
    if style == "deepObject":
        pairs = list(_bracketed(name, value))
    elif explode and isinstance(value, dict):
        return [pair for key, each in value.items() for pair in _repeated(key, each)]
    elif explode or not isinstance(value, list | dict):
        return _repeated(name, value)
    elif delimiter := _DELIMITERS.get(style):
        if any(delimiter in _text(each) for each in value):
            raise BadArguments(f'the items of {name} cannot hold "{delimiter}", which separates them')
        pairs = [(name, _joined(value, delimiter, False, _text))]
    else:
        return [f"{_escaped(name)}={_joined(value, ',', False, _escaped)}"]
    return [f"{_escaped(key)}={_escaped(each)}" for key, each in pairs]


def _repeated(name: str, value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [f"{_escaped(name)}={_escaped(each)}" for each in values if each is not None]


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if set(str(key)) & set("[]"):
                raise BadArguments(f"the keys of {name} cannot hold square brackets")
            yield from _bracketed(f"{name}[{key}]", each)
    elif value is not None:
        yield name, value


def _content(listed: dict[str, Any], body: Any) -> tuple[str, bytes]:
    """The body's media type and bytes."""
    media_type = listed["body"]["type"]
    if is_json(media_type):
        return media_type, json.dumps(body, ensure_ascii=False).encode()
    if media_type not in (FORM, MULTIPART):
        return f"{media_type}; charset=utf-8", _text(body).encode()
    if not isinstance(body, dict):
        raise BadArguments("body must be an object")
    if media_type == MULTIPART:
        return _multipart(body)
    styles = {each["name"]: each for each in listed["arguments"].values() if each["in"] == "body"}
    pairs = []
    for name, value in body.items():
        sending = styles.get(name, {})
        # Exploded, an object's keys could stand in for other fields.
        is_json_text = isinstance(value, dict) and sending.get("style", "form") == "form"
        pairs += _pairs(name, _text(value) if is_json_text else value, sending)
    return media_type, "&".join(pairs).encode()


def _multipart(fields: dict[str, Any]) -> tuple[str, bytes]:
    boundary, parts = uuid.uuid4().hex, []
    for name, value in fields.items():
        heading = f'Content-Disposition: form-data; name="{name.translate(_IN_A_PART_NAME)}"'
        for each in value if isinstance(value, list) else [value]:
            kind = "\r\nContent-Type: application/json" * isinstance(each, dict | list)
            parts.append(f"--{boundary}\r\n{heading}{kind}\r\n\r\n{_text(each)}\r\n")
    return f"{MULTIPART}; boundary={boundary}", "".join([*parts, f"--{boundary}--\r\n"]).encode()
