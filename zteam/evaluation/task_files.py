"""Reading the rows of a file of tasks, in JSON, JSON Lines or CSV."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text

COLUMNS = {
    "task": ("task", "question", "instruction", "input", "prompt", "任务", "问题"),
    "expected": ("expected", "answer", "output", "target", "答案"),
    "id": ("id", "_id", "编号"),
}
CASSETTE = "cassette"  # in place of the task
_SEPARATORS = ",;\t|，"
_TITLE_LINES = 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".et")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[\w-]*\s*")
_OPENS_A_CELL = re.compile(rf'(?:^|[{_SEPARATORS}]) *"')
_TABLE_RULE = re.compile(r"\s*(:?-+:?\s*)?")


def as_list(cell: str) -> Any:
    """Numbers stay as they were written, since their decimals say how close an answer must be."""
    with suppress(ValueError, RecursionError):
        listed = json.loads(cell, parse_float=str, parse_int=str)
        if listed and isinstance(listed, list) and all(isinstance(each, str | bool) for each in listed):
            return listed
    return cell


def holds_an_object(expected: Any) -> bool:
    """Whether an expected value is a JSON object, or a list with one in it."""
    return any(isinstance(each, dict) for each in (expected if isinstance(expected, list) else [expected]))


def column_name(name: Any) -> str:
    return str(name).strip().casefold()


def rows_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each row of the file, after the words that name its place."""
    if path.suffix.lower() in _WORKBOOKS or zipfile.is_zipfile(path):
        raise ConfigError(f'{path} is a workbook or an archive. Save the tasks as "CSV UTF-8", and name that file.')
    text = _inside_fences(read_text(path))
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        return _json_rows(path, text)
    return _table_rows(path, text)


def _inside_fences(text: str) -> str:
    """The text, with blank lines for any Markdown fence that it was pasted with and for the prose around that."""
    lines = text.split("\n")
    starts = (each for each in lines if _FENCE.fullmatch(each) or _is_header(each) or each.startswith(("{", "[")))
    is_fenced = bool(_FENCE.fullmatch(next(starts, "")))
    is_inside, is_in_a_cell = not is_fenced, False
    for index, line in enumerate(lines):
        if _FENCE.fullmatch(line) and not is_in_a_cell:  # a task may hold a fence of its own
            lines[index], is_inside = "", not (is_inside and is_fenced)
        elif not is_inside:
            lines[index] = ""
        elif is_in_a_cell or (_OPENS_A_CELL.search(line) and not line.rstrip(", ").endswith("}")):
            is_in_a_cell ^= line.count('"') % 2 == 1
    return "\n".join(lines)


def _is_header(line: str) -> bool:
    columns = {column_name(cell.strip(' "')) for cell in re.split(f"[{_SEPARATORS}]", line)}
    return bool(columns & {*COLUMNS["task"]} or (CASSETTE in columns and columns & {*COLUMNS["expected"]}))


def _json_rows(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    if text.lstrip().startswith("["):
        yield from ((f"task {number}", row) for number, row in enumerate(_json_list(path, text), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield f"line {number}", json.loads(line)
            except (ValueError, RecursionError):
                raise ConfigError(
                    f"{path}, line {number}, is not a complete JSON object. Write one to a line."
                ) from None


def _json_list(path: Path, text: str) -> list[Any]:
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}, line {getattr(error, 'lineno', 1)}, is not part of one JSON list.") from None


def _table_rows(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    lines = text.split("\n")
    # The header is the first line that names the task's column, and it shows the separator.
    skipped = next((index for index, line in enumerate(lines[:_TITLE_LINES]) if _is_header(line)), None)
    if skipped is None:
        raise ConfigError(f"{path} has no header with a column named one of: {', '.join(COLUMNS['task'])}.")
    separator = max(_SEPARATORS, key=lines[skipped].count)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        io.StringIO("\n".join(lines[skipped:])), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        header = next(reader)
        if twice := [name for name, count in Counter(map(column_name, header)).items() if name and count > 1]:
            raise ConfigError(f"{path}, line {skipped + 1}, has two columns named {twice[0]!r}.")
        for cells in reader:
            number = skipped + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise ConfigError(
                    f"{path}, line {number}, has more cells than the header. Quote text that has a {separator!r}."
                )
            is_a_rule = separator == "|" and all(map(_TABLE_RULE.fullmatch, cells))  # under a Markdown table's header
            if any(cell.strip() for cell in cells) and cells != header and not is_a_rule:
                named = ((name.strip(), cell) for name, cell in zip(header, cells, strict=False) if name.strip())
                yield f"line {number}", {name: _cell(name, cell, f"{path}, line {number}") for name, cell in named}
    except csv.Error as error:
        raise ConfigError(f"{path}, line {skipped + reader.line_num}, cannot be read as CSV: {error}.") from None


def _cell(name: str, cell: str, place: str) -> Any:
    if column_name(name) == "context" and cell.lstrip().startswith("{"):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise ConfigError(f'{place}: its context is not a JSON object such as {{"id": "c1"}}.') from None
    return _expected(cell) if column_name(name) in COLUMNS["expected"] else cell


def _expected(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        if holds_an_object(value := json.loads(cell)):
            return value
    return as_list(cell)
