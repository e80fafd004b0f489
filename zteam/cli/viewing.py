"""`zteam view`: a run, two runs or an evaluation as one web page."""

import argparse
from pathlib import Path

from zteam.cli.output import Commands
from zteam.commons.errors import ConfigError
from zteam.commons.files import refuse_another_kind, refuse_to_replace, write_text
from zteam.commons.terminal import tell
from zteam.evaluation.folders import files_of_evaluation
from zteam.viewer.page import PAGE_MARK, render


def register(commands: Commands) -> None:
    parser = commands.add_parser("view", help="turn a cassette, two, or an evaluation into a page that works offline")
    parser.add_argument("cassette", type=Path, help="or the folder that zteam eval wrote")
    parser.add_argument("other", type=Path, nargs="?", help="another run of the task, to show beside it")
    parser.add_argument("-o", "--out", type=Path, help="default: the cassette's name, with .html")
    parser.set_defaults(handle=run_view)


def run_view(options: argparse.Namespace) -> int:
    source, other = options.cassette, options.other
    if missing := [each for each in (source, other) if each and not each.exists()]:
        raise ConfigError(f"There is no cassette at {missing[0]}. Make one with zteam run --record.")
    page = render(source, other)
    beside = source.with_name(f"{source.stem}-{other.stem}.html") if other else None
    out = options.out or beside or (source / "index.html" if source.is_dir() else source.with_suffix(".html"))
    if source.is_dir():
        refuse_to_replace([out], files_of_evaluation(source), "part of the evaluation")
    refuse_to_replace([out], filter(None, [source, other]), "the cassette")
    refuse_another_kind(out, PAGE_MARK, "a page from zteam view")
    write_text(out, page, is_private=any(not each.stat().st_mode & 0o044 for each in (source, other) if each))
    tell(f"Wrote {out}")
    return 0
