"""Putting the page together. Runs are data in it, and the script only ever shows that as text."""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from zteam.commons.errors import CassetteError, ConfigError
from zteam.commons.keys import remember_environment_keys
from zteam.commons.text import as_text
from zteam.evaluation.reports import RESULTS, Report
from zteam.evaluation.running import cassette_path
from zteam.recording.reader import Recording
from zteam.viewer.divergence import first_difference
from zteam.viewer.rows import Pictures, rows_of


def render(source: Path, other: Path | None = None) -> str:
    """Of a cassette, two of them, or an evaluation's folder."""
    remember_environment_keys()
    pictures: Pictures = {}
    data: dict[str, Any] = {"title": source.resolve().name, "pictures": pictures}
    if other and (source.is_dir() or other.is_dir()):
        raise ConfigError("Only two cassettes go side by side. To compare evaluations, use zteam eval --compare.")
    if source.is_dir():
        data |= _evaluation(source, pictures)
    elif other:
        names = [source.name, other.name] if source.name != other.name else [str(source), str(other)]
        runs = [
            {"title": name, "rows": _rows(path, pictures)} for name, path in zip(names, (source, other), strict=True)
        ]
        data |= {
            "title": " and ".join(names),
            "runs": runs,
            "parting": first_difference(*(each["rows"] for each in runs)),
        }
    else:
        data["runs"] = [{"title": source.name, "rows": _rows(source, pictures)}]
    own = files(__package__)
    script = '"use strict";\n' + "\n".join(
        own.joinpath(f"{name}.js").read_text("utf-8") for name in ("text", "run", "page")
    )
    return Template(own.joinpath("page.html").read_text("utf-8")).substitute(
        style=own.joinpath("page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, ensure_ascii=False).replace("<", "\\u003c"),  # so that no text can close its element
    )


def _rows(path: Path, pictures: Pictures) -> Any:
    recording = Recording(path)
    recording.load(may_be_cut=True)
    return rows_of(recording, pictures)


def _evaluation(folder: Path, pictures: Pictures) -> dict[str, Any]:
    if not (folder / RESULTS).is_file():
        raise ConfigError(f"{folder} has no {RESULTS}. Name a cassette, or a folder that zteam eval wrote.")
    report, runs = Report.load(folder), []
    for each in report.outcomes:
        run = {
            "title": each.id,
            "task": each.task,
            "cause": each.cause,
            "answer": each.answer or each.error or "(none)",
        }
        try:
            run |= {"expected": "" if each.expected is None else as_text(each.expected)}
            run["rows"] = _rows(cassette_path(folder, each.id), pictures)
        except CassetteError:
            run["missing"] = "This task's cassette is missing or damaged."
        runs.append({"rows": [], **run})
    return {"score": str(report) if runs else "No task has been scored yet.", "runs": runs}
