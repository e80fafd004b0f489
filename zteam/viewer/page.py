"""Putting the page together. The run is data in it, and the script only ever shows that as text."""

import base64
import hashlib
import json
import os
from importlib.resources import files
from pathlib import Path
from string import Template

from zteam.commons.keys import remember_environment_keys
from zteam.recording.reader import Recording
from zteam.viewer.rows import rows_of


def render(cassette: str | os.PathLike[str]) -> str:
    remember_environment_keys()
    recording = Recording(Path(cassette))
    recording.load()
    data = json.dumps({"title": recording.path.name, "rows": rows_of(recording)}, ensure_ascii=False)
    page, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # so that no text can close its element
    )
