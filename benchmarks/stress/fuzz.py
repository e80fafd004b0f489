"""Coverage-guided fuzzing: fuzz.py parser|cassette [libFuzzer's flags]. It needs `pip install atheris`."""

import json
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris

with atheris.instrument_imports(include=["zteam.protocol", "zteam.recording", "zteam.viewer"]):
    from zteam import BaseAgent, Budget, ManagerAgent, ZteamError, action, cassette, parse_actions
    from zteam.logging import BaseAgentLogger
    from zteam.protocol import format_action
    from zteam.testing import ScriptedModel
    from zteam.viewer.page import render

ROOT = Path(__file__).parent.parent.parent
SCRATCH = Path(tempfile.mkdtemp(prefix="zteam-fuzz-"))
FILE = SCRATCH / "run.jsonl"
ODD_VALUES: list[Any] = [
    None,
    "",
    "x",
    -1,
    0,
    1.5,
    1e999,
    10**400,
    True,
    [],
    [[]],
    [None] * 3,
    {},
    {"keep": 9, "add": 1},
]


@action
def search(query: str, limit: int = 1) -> str:
    return query


def shop(*script: str) -> ManagerAgent:
    model, quiet = ScriptedModel(*script), BaseAgentLogger()
    return ManagerAgent(model, TeamAgents=[BaseAgent("孔子", "r", model, [search], logger=quiet)], logger=quiet)


def fuzz_parser(data: bytes) -> None:
    """It never raises, and whatever it reads can be written and read back."""
    for act in parse_actions(data.decode(errors="ignore"), [search]):
        written = format_action(act)
        assert [format_action(each) for each in parse_actions(written, [search])] == [written]


def fuzz_cassette(data: bytes) -> None:
    """Whatever the file holds, only zteam's own errors come out."""
    FILE.write_bytes(data)
    with suppress(ZteamError):
        render(FILE)
    try:
        with cassette(FILE):
            shop().run("go", budget=Budget(model_calls=9))
    except Exception as error:
        assert isinstance(error, ZteamError) or b'"error"' in data, error  # a recorded error is raised again


def mutate_a_value(data: bytes, max_size: int, seed: int) -> bytes:
    """Changing bytes seldom leaves valid JSON, so most turns change one value."""
    chance, lines = random.Random(seed), data.split(b"\n")
    with suppress(ValueError, IndexError, TypeError, RecursionError):
        at = chance.randrange(len(lines))
        entry = holder = json.loads(lines[at])
        while chance.random() < 0.9 and isinstance(holder, dict | list):
            key: Any = chance.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or chance.random() < 0.3:
                holder[key] = chance.choice(ODD_VALUES)
                return b"\n".join([*lines[:at], json.dumps(entry).encode(), *lines[at + 1 :]])[:max_size]
            holder = holder[key]
    return bytes(atheris.Mutate(data, max_size))


def main() -> None:
    corpus = SCRATCH / "corpus"
    corpus.mkdir()
    flags = [sys.argv[0], str(corpus), "-timeout=20", f"-artifact_prefix={SCRATCH}/", *sys.argv[2:]]
    if sys.argv[1:2] == ["parser"]:
        for number, line in enumerate((ROOT / "fixtures/parser_cases.jsonl").read_bytes().splitlines()):
            (corpus / str(number)).write_bytes(json.loads(line)["text"].encode(errors="ignore"))
        atheris.Setup(flags, fuzz_parser)
    else:
        script = '孔子[{"Task": "t"}]', 'search[{"query": "q"}]', "Finish[a]", "Finish[b]"
        with cassette(corpus / "run", "record"):
            shop(*script).run("go", budget=Budget(model_calls=9))
        atheris.Setup([*flags, "-max_len=20000"], fuzz_cassette, custom_mutator=mutate_a_value)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
