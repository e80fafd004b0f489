"""`zteam demo`: replay a bundled example, or run it live."""

import argparse
import runpy
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path

from zteam.agents import CodeRunner
from zteam.cli.output import Commands, conclude
from zteam.commons.errors import ConfigError
from zteam.commons.terminal import tell
from zteam.llm.endpoint import local_endpoint
from zteam.recording import cassette
from zteam.recording.reader import Recording
from zteam.runtime.effects import MODEL
from zteam.runtime.members import everyone_in

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the examples inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
EXAMPLES = _ROOT / "examples"
RECORDINGS = _ROOT / "fixtures" / "demos"


def register(commands: Commands) -> None:
    names = sorted(path.stem for path in RECORDINGS.glob("*.jsonl"))
    parser = commands.add_parser("demo", help="replay an example, with no key or network")
    parser.add_argument("name", nargs="?", default="philosophers", choices=names, help="default: philosophers")
    parser.add_argument("--live", action="store_true", help="use the server named in .env")
    parser.add_argument("--task", help="with --live: your own task")
    parser.set_defaults(handle=run_demo)


def run_demo(options: argparse.Namespace) -> int:
    options.live = options.live or options.local or options.local_model
    if options.task and not options.live:
        raise ConfigError("--task needs --live or --local: the recording holds only the example's own task.")
    source, recording = EXAMPLES / f"{options.name}.py", RECORDINGS / f"{options.name}.jsonl"
    if options.live:
        tell("Running live on a local model." if local_endpoint() else "Running live on your configured server.")
    else:
        tell(f"This is a replay of a real run of {_recorded_model(recording)}. Add --local or --live to run it anew.")
    tell(f"The code is in {source}\n")
    example = runpy.run_path(str(source))
    with redirect_stdout(sys.stderr), nullcontext() if options.live else cassette(recording):
        target = example["build"]()
        result = target.run(options.task or example["TASK"])
    for member in everyone_in(target):
        if isinstance(member, CodeRunner):
            tell(f"\nThe files that were made are in {member.work_dir}")
    return conclude(result)


def _recorded_model(path: Path) -> str:
    recording = Recording(path)
    recording.load()
    return next(str(entry.result["model"]) for entry in recording.entries.values() if entry.kind == MODEL)
