import asyncio
import os
import signal
import threading

import pytest
from support import QUIET, add, agent, call, chat, eventually, finish, manager, team

from zteam import LLM, Budget, ChatAgent, LLMError, Result, cassette, events, modes


def talker(server, name="a"):
    return ChatAgent(name, "Talks.", LLM(base_url=server.url, model_name="m"), logger=QUIET)


def no_run_is_left():
    return not any(each.name.startswith("zteam-") and "async" not in each.name for each in threading.enumerate())


def test_events_come_from_every_nested_member_then_the_result():
    worker = agent(call("add", a=1, b=2), finish("3"), actions=[add])
    *seen, result = team(
        [manager(call("worker", Task="q"), finish("three"), team=[worker])], modes.sequential()
    ).stream("go")
    started = [(each.source, each.depth) for each in seen if isinstance(each, events.AgentStarted)]
    assert started == [("team", 0), ("boss", 1), ("worker", 2)]
    observed = [(each.source, each.observation) for each in seen if isinstance(each, events.Observed)]
    assert observed[0] == ("worker", "3")
    assert (type(result), result.answer) == (Result, "three")


def test_tokens_are_streamed_only_when_asked_for_and_replay_whole(server):
    server.replies = [lambda handler: handler.stream({"reasoning_content": "hm"}, "你\u2028", "好"), "plain"]
    with cassette("run.jsonl", "record"):
        *seen, result = talker(server).stream("go")
    tokens = [(each.text, each.reasoning) for each in seen if isinstance(each, events.Token)]
    assert (tokens, result.usage.tokens) == ([("hm", True), ("你\u2028", False), ("好", False)], 15)
    with cassette("run.jsonl"):
        *seen, replayed = talker(server).stream("go")
        assert ([each.text for each in seen if isinstance(each, events.Token)], replayed) == (["你\u2028好"], result)
    talker(server)("go")
    assert ["stream" in each for each in server.requests] == [True, False]


def test_a_stream_that_just_ends_is_retried_then_named(server):
    server.replies = [lambda handler: handler.stream("half", end=False)]
    with pytest.raises(LLMError, match="stream ended"):
        list(talker(server).stream("go"))
    assert len(server.requests) == 3


def test_closing_a_stream_hangs_up_and_starts_no_further_call(server):
    hung_up = []

    def stall(handler):
        handler.stream("first", end=False)
        hung_up.append(handler.rfile.read(1) == b"")

    server.replies = [stall]
    branches = [team([talker(server, f"{name}{n}") for n in (1, 2)], modes.sequential(), name=name) for name in "xy"]
    with team(branches, modes.parallel()).stream("go") as stream:
        tokens = (each for each in stream if isinstance(each, events.Token))
        next(tokens), next(tokens)
    eventually(lambda: hung_up == [True, True] and no_run_is_left())
    assert len(server.requests) == 2


def test_leaving_the_loop_stops_the_run():
    member = chat("a")
    for event in team([member], modes.round_robin()).stream("go"):
        if isinstance(event, events.AgentFinished):
            break
    eventually(no_run_is_left)
    assert len(member.llm.prompts) == 1


def test_arun_and_stream_work_under_a_running_loop_and_async_tools_share_it():
    loops = []

    async def where():
        loops.append(asyncio.get_running_loop())

    def worker():
        return agent(call("where"), finish("ok"), actions=[where])

    async def cell():
        results = await asyncio.gather(worker().arun("a"), worker().arun("b", budget=Budget(steps=1)))
        results += [[each async for each in worker().stream("c")][-1], list(worker().stream("d"))[-1]]
        assert [each is asyncio.get_running_loop() for each in loops] == [True, True, True, False]
        return [each.answer for each in results]

    assert asyncio.run(cell()) == ["ok", None, "ok", "ok"]


def test_arun_raises_what_run_raises():
    with pytest.raises(LLMError):
        asyncio.run(agent(LLMError("down")).arun("go"))


def blocked_branches():
    """Two branches whose first calls wait to be released; their second members must never be asked."""
    entered, release = threading.Semaphore(0), threading.Event()
    later = [chat("x2"), chat("y2")]
    first = [chat(name, lambda _: (entered.release(), release.wait(30), "late")[2]) for name in ("x1", "y1")]
    branches = [team(pair, modes.sequential(), name=pair[0].name) for pair in zip(first, later, strict=True)]
    return team(branches, modes.parallel()), lambda: entered.acquire() and entered.acquire(), release, later


def assert_nothing_more_is_called(before, release, later):
    release.set()
    eventually(lambda: set(threading.enumerate()) <= before)
    assert [each.llm.prompts for each in later] == [[], []]


def test_cancelling_the_task_starts_no_further_call_in_any_branch():
    before = set(threading.enumerate())
    target, both_entered, release, later = blocked_branches()

    async def cancel():
        task = asyncio.create_task(target.arun("go"))
        await asyncio.to_thread(both_entered)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    assert_nothing_more_is_called(before, release, later)


@pytest.mark.skipif(os.name != "posix", reason="sends itself SIGINT")
@pytest.mark.parametrize("run", [lambda target: target.run("go"), lambda target: list(target.stream("go"))])
def test_ctrl_c_starts_no_further_call_in_any_branch(run):
    before, handler = set(threading.enumerate()), signal.signal(signal.SIGINT, signal.default_int_handler)
    target, both_entered, release, later = blocked_branches()
    threading.Thread(target=lambda: both_entered() and os.kill(os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run(target)
    signal.signal(signal.SIGINT, handler)
    assert_nothing_more_is_called(before, release, later)
