"""Putting the page together. Runs are data in it, and the script only ever shows that as text."""

import base64
import hashlib
import json
from functools import partial
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_environment_keys
from zteam.recording.reader import Recording
from zteam.viewer.divergence import Side, differences
from zteam.viewer.rows import Pictures, Row, rows_of
from zteam.viewer.scores import describe_evaluation

PAGE_MARK = r'<script id="run" type="application/json">'  # the pages of every release have it
_SCRIPTS = "text", "row", "overview", "run", "search", "pair", "scores", "page"  # only the last starts anything


def render(source: Path, other: Path | None = None) -> str:
    """Write the page of a cassette, of two cassettes, or of an evaluation's folder."""
    remember_environment_keys()
    pictures: Pictures = {}
    data: dict[str, Any] = {"title": source.resolve().name, "pictures": pictures}
    if other and (source.is_dir() or other.is_dir()):
        raise ConfigError("Only two cassettes go side by side. To compare evaluations, use zteam eval --compare.")
    if source.is_dir():
        data |= describe_evaluation(source, partial(_rows, pictures=pictures))
    elif other:
        names = [source.name, other.name] if source.name != other.name else [str(source), str(other)]
        sides = [Side(name, _rows(path, pictures)) for name, path in zip(names, (source, other), strict=True)]
        runs = [each._asdict() for each in sides]
        data |= {"title": " and ".join(names), "runs": runs, "differences": differences(*sides)}
    else:
        data["runs"] = [{"title": source.name, "rows": _rows(source, pictures)}]
    own = files(__package__)
    script = '"use strict";\n' + "\n".join(own.joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return Template(own.joinpath("page.html").read_text("utf-8")).substitute(
        style=own.joinpath("page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, ensure_ascii=False).replace("<", "\\u003c"),  # so that no text can close its element
    )


def _rows(path: Path, pictures: Pictures) -> list[Row]:
    recording = Recording(path)
    recording.load(may_be_cut=True)
    return rows_of(recording, pictures)
