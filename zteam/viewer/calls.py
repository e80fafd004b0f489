"""A call that is not a model's, in readable lines."""

import re
from contextlib import suppress
from textwrap import indent
from typing import Any

from zteam.agents.code_runner import CodeReport
from zteam.commons.images import Image
from zteam.commons.text import as_text
from zteam.recording.format import Entry
from zteam.recording.reader import Recording
from zteam.runtime.effects import CODE, SESSION
from zteam.runtime.logbook import HUMAN
from zteam.viewer.conversation import describe_session_call
from zteam.viewer.requests import describe_request

Pictures = dict[str, str]  # each one's data: URL, by its digest

_RAISED = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)


def describe_call(entry: Entry) -> dict[str, Any]:
    """Give the fields of its row."""
    result = entry.result
    if entry.kind == HUMAN:
        return describe_request(entry)
    if entry.kind == SESSION:
        return describe_session_call(entry)
    if entry.kind == CODE and isinstance(result, dict):
        return _describe_code_run(entry, result)
    sources = "\n\n".join(f"{location}\n{text}" for location, _, text in entry.sources)
    return {
        "arguments": _in_lines(entry.request or ""),
        "result": "" if result is None else _in_lines(result),
        "sources": sources,
    }


def _describe_code_run(entry: Entry, result: dict[str, Any]) -> dict[str, Any]:
    blocks = (each.get("code", "") for each in entry.request.get("blocks", ()) if isinstance(each, dict))
    output = as_text(result.get("output", ""))
    row = {"code": "\n\n".join(map(as_text, blocks)), "files": _in_lines(result.get("files") or ""), "result": output}
    if not result.get("exit_code"):
        return row
    # zteam may add hints below a traceback, so its error need not be the last line.
    error = (_RAISED.findall(output) or [output.rstrip().rpartition("\n")[2]])[-1]
    return row | {"problem": f"Exit code {result['exit_code']}" + f": {error}" * bool(error), "failed": True}


def reply_from(entry: Entry) -> str:
    """What a member with no model says after this call."""
    match entry.kind == CODE and entry.result:
        case {"exit_code": int(exit_code), "output": str(output), "files": list(files)}:
            return str(CodeReport(exit_code, output, list(map(as_text, files))))
    return "" if entry.result is None else _in_lines(entry.result)


def pictures_of(entry: Entry, recording: Recording, pictures: Pictures) -> list[tuple[str, str]]:
    """Each one's name and digest. Only what truly is a picture reaches the page as one."""
    found = []
    urls = [("image", each.result, each.at) for each in recording.images_of(entry)]
    if entry.kind == CODE and isinstance(entry.result, dict) and isinstance(entry.result.get("contents"), dict):
        urls += [(name, f"data:,{data}", "") for name, data in entry.result["contents"].items()]
    for name, url, digest in urls:
        with suppress(ValueError):
            if digest not in pictures:
                image = Image.from_url(url)
                pictures[digest := image.digest] = image.url
            found.append((name, digest))
    return found


def _in_lines(value: Any) -> str:
    """Text with line breaks stands by itself, since JSON would escape them."""
    text = as_text(value)
    if isinstance(value, str) or ("\\n" not in text and len(text) < 200):
        return text
    if isinstance(value, dict):
        parts = ((name, _in_lines(each)) for name, each in value.items())
        return "\n".join(
            f"{name}:\n{indent(each, '  ')}" if "\n" in each else f"{name}: {each}" for name, each in parts
        )
    return "\n".join(f"- {indent(_in_lines(each), '  ')[2:]}" for each in value) if isinstance(value, list) else text
