"""`zteam view`: a cassette as one web page."""

import argparse
from pathlib import Path

from zteam.cli.output import Commands, tell
from zteam.commons.errors import ConfigError
from zteam.commons.files import write_text
from zteam.viewer.page import render


def register(commands: Commands) -> None:
    parser = commands.add_parser("view", help="turn a cassette into a page that works offline")
    parser.add_argument("cassette", type=Path)
    parser.add_argument("-o", "--out", type=Path, help="default: the cassette's name, with .html")
    parser.set_defaults(handle=run_view)


def run_view(options: argparse.Namespace) -> int:
    page = render(options.cassette)
    out = options.out or options.cassette.with_suffix(".html")
    if out.exists() and out.samefile(options.cassette):
        raise ConfigError(f"{out} is the cassette itself. Name another file with -o.")
    write_text(out, page)
    tell(f"Wrote {out}")
    return 0
