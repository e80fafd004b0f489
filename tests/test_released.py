"""What the first release stored still replays and resumes."""

import json
import shutil

import pytest
import released_tools
from released_programs import COPY, FOLDER, PARKED_KINDS, PROGRAMS, TASK, clerk, outcome
from support import finish

from zteam import LLM, cassette, durable

RESULTS = json.loads((FOLDER / "results.json").read_text(encoding="utf-8"))

pytestmark = pytest.mark.filterwarnings("ignore:.*recorded by an earlier zteam")


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_cassette_replays_to_the_same_result_and_does_so_once_extended(name, server):
    build, _, budget = PROGRAMS[name]
    shutil.copy(FOLDER / f"{name}.jsonl", "run.jsonl")
    server.replies = ["Hello."]
    for mode in ("replay", "extend", "replay"):
        with cassette("run.jsonl", mode):
            assert outcome(build(LLM()).run(TASK, budget=budget)) == RESULTS[name]
            if mode == "extend":
                LLM(base_url=server.url, model_name="m").run("Hi.")


@pytest.mark.parametrize("name", PARKED_KINDS)
def test_a_half_finished_durable_run_resumes(name, server):
    shutil.copy(FOLDER / "runs.sqlite", "runs.sqlite")
    server.replies = [finish("It is ordered.")]
    with durable.Runs("runs.sqlite") as runs:
        assert runs.get(name).status == "waiting"
        runs.approve(name)
        worker = clerk(LLM(base_url=server.url, model_name="m"), PARKED_KINDS[name], answer=COPY)
        assert runs.run(worker, TASK, id=name).answer == "It is ordered."
    (request,) = server.requests
    assert "412 in store" in str(request) and "Ordered." in str(request)


@pytest.mark.parametrize("name", released_tools.PROGRAMS)
def test_a_cassette_with_unions_references_or_partials_replays(name):
    with cassette(FOLDER / f"tools_{name}.jsonl", real_tools=name == "mcp"):
        assert released_tools.outcome(name) == json.loads((FOLDER / "tools.json").read_text(encoding="utf-8"))[name]
