"""Pictures in tasks and from tools."""

import base64
from pathlib import Path

import pytest
from support import PNG, QUIET, agent, call, chat, completion, finish, served, team

from zteam import (
    BaseAgent,
    CassetteMismatch,
    ConfigError,
    LLMError,
    ManagerAgent,
    TaskPackage,
    action,
    cassette,
    durable,
    modes,
)

URL = "data:image/png;base64," + base64.b64encode(PNG).decode()
BLIND = 500, {"error": {"message": "image input is not supported - hint: you may need to provide the mmproj"}}


def images_in(request):
    parts = [
        (each["role"], part)
        for each in request["messages"]
        if isinstance(each["content"], list)
        for part in each["content"]
    ]
    return [(role, part["image_url"]["url"]) for role, part in parts if "image_url" in part]


def seeing(llm, *actions, name="worker"):
    return BaseAgent(name, "You look.", llm, actions, logger=QUIET)


def test_members_get_the_tasks_images_and_a_cassette_holds_each_once(server):
    llm = served(server, call("worker", Task="What is it?"), finish("A dot."))
    writer = chat("writer")
    writer.llm = llm
    both = team([ManagerAgent(llm, TeamAgents=[seeing(llm)], logger=QUIET), writer], modes.sequential())
    Path("dot.png").write_bytes(PNG)
    with cassette("run.jsonl", "record"):
        result = both.run(TaskPackage(instruction="Look.", images=["dot.png"]))
    assert [images_in(each) for each in server.requests] == [[("user", URL)]] * 4
    assert Path("run.jsonl").read_text().count(URL) == 1
    with cassette("run.jsonl"):
        assert both.run("Look.", images=[PNG]) == result
        with pytest.raises(CassetteMismatch):
            both.run("Look.", images=[PNG + b"x"])


@pytest.mark.parametrize("format", ["text", "native"])
@pytest.mark.parametrize("result", [PNG, Path("dot.png"), ["The dot:", PNG]])
def test_a_tool_may_return_one_and_a_resumed_run_needs_no_file(server, format, result):
    Path("dot.png").write_bytes(PNG)
    tools = action(lambda: result, name="snap"), action(lambda: "Sent.", name="send", approve=True)
    worker = seeing(served(server, call("snap"), call("send"), finish("A dot."), format=format), *tools)
    with durable.Runs() as runs:
        runs.run(worker, "Look.", id="r", images=[PNG + b"x"])
        Path("dot.png").unlink()
        runs.approve("r")
        assert runs.run(worker, "Look.", id="r").completed
    assert images_in(server.requests[1]) == images_in(server.requests[2]) and images_in(server.requests[2])[1] == (
        "user",
        URL,
    )


def test_a_model_that_cannot_see_is_an_error_for_a_tasks_images_and_is_told_of_a_tools(server):
    def reply(handler):
        return (
            BLIND
            if images_in(handler.body)
            else completion(finish("x") if "[image " in str(handler.body) else call("snap"))
        )

    worker = seeing(served(server, reply), action(lambda: PNG, name="snap"))
    with pytest.warns(UserWarning, match="cannot see"):
        assert worker.run("Look.").completed
    with pytest.raises(LLMError, match="cannot see images"):
        worker.run("Look.", images=[PNG])

    class TextOnly:
        def run(self, prompt):
            return finish("A guess.")

    with pytest.raises(ConfigError, match="cannot see"):
        seeing(TextOnly()).run("Look.", images=PNG)


@pytest.mark.parametrize(
    ("image", "told"),
    [
        ("gone.png", "gone.png"),
        (b"ftypheic", "not a PNG"),
        (PNG + bytes(20 * 2**20), "20 MB"),
        ("https://x/a.png", "fetches no"),
        (3, "path or bytes"),
    ],
    ids=range(5),
)
def test_a_bad_image_is_refused_before_any_call(image, told):
    with pytest.raises(ConfigError, match=told):
        agent().run("Look.", images=[image])


@pytest.mark.parametrize("as_path", [True, False])
def test_a_tool_that_made_a_picture_too_large_to_show_did_not_fail(as_path):
    Path("scan.png").write_bytes(data := PNG + bytes(21 * 2**20))
    scan = action(lambda: Path("scan.png") if as_path else data, name="scan", changes=True, confirm=False)
    assert agent(call("scan"), finish("Saved."), actions=[scan]).run("Scan.").changes[0].status == "done"
