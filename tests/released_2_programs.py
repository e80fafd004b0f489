"""Programs whose scripted runs are frozen in samples/release-2, by running this file under release 691e96d."""

import json
import shutil
import sys
import tempfile
from contextlib import chdir, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from starlette.testclient import TestClient
from support import LLAMA, QUIET, MockServer, call, completion, finish

from zteam import (
    LLM,
    AgentAct,
    BaseAgent,
    Budget,
    ChatAgent,
    Context,
    Fallback,
    LLMError,
    ManagerAgent,
    Retry,
    Seen,
    Session,
    Team,
    action,
    cassette,
    durable,
    modes,
    until,
)
from zteam.prompts import BasePromptGen
from zteam.server import create_app

FOLDER = Path(__file__).parent / "samples/release-2"
ROLE, KEY, COPY = "You keep the shop.", "approver-key-1", "Order X99 of Lima was refunded."
RAN = []  # each call that a tool really got


@dataclass
class User:
    id: str


def ran(what, result, error=None):
    """It raises the error the first time only."""
    RAN.append(what)
    if error and RAN.count(what) == 1:
        raise error("not now")
    return result


@action(changes=True)
def erase(target: Annotated[str | int, Seen]) -> str:
    return ran(f"erase {target}", "Erased.")


@action(changes=True)
def credit(user: Context[User]) -> str:
    return ran(f"credit {user.id}", f"Credited {user.id}.")


ERRORS = {"gas": KeyError, "rent": ValueError, "tax": TimeoutError}
TOOLS = [
    action(lambda: ran("orders", "A17, B08"), name="orders", changes=False),
    action(lambda day, room="": ran(f"events {room}", [] if room else ["Review"]), name="events", changes=False),
    action(lambda order: ran(f"refund {order}", "Paid."), name="refund", changes=True),
    action(lambda bill: ran(f"pay {bill}", "Settled.", ERRORS[bill]), name="pay", changes=True),
    action(lambda order: ran(f"ship {order}", "Shipped."), name="ship", changes=True, approve=True),
    erase,
]
UNDECLARED = [action(lambda order: ran(f"refund {order}", "Paid."), name="refund")]


class EditsThePrompt(BaseAgent):
    def llm_layer(self, prompt):
        return super().llm_layer(prompt.replace("A17", "A17 (urgent)") + "\nBe exact.")


class RewritesThePrompt(BaseAgent):
    def llm_layer(self, prompt):
        return super().llm_layer(prompt.upper())


class Strips(BaseAgent):
    def forward(self, task, agent_act):
        return super().forward(task, agent_act).strip()


class Literal(BasePromptGen):
    def action_prompt(self, task, actions, action_chain, labor_agents_doc=None):
        return f"{ROLE} {task.instruction} {[str(seen) for _, seen in action_chain]}"


def clerk(llm, kind=BaseAgent, name="clerk", tools=TOOLS, example=False, generator=None, **options):
    """`llm` makes a model from `LLM`'s keywords."""
    made = kind(name, ROLE, llm(), tools, logger=QUIET, **options)
    if generator:
        made.prompt_gen = generator(ROLE)
    if example:
        steps = [("refund", {"order": "X99"}, "Paid."), ("Finish", {"response": COPY}, "Done.")]
        made.add_example(
            "Refund X99 of Lima.", [(AgentAct(name=name, params=given), seen) for name, given, seen in steps]
        )
    return made


def boss(llm, names=("clerk",), **options):
    members = [clerk(llm, name=name, **options) for name in names]
    return ManagerAgent(llm(), "boss", f"{ROLE} You lead.", TeamAgents=members, logger=QUIET)


def line(llm):
    return Team([clerk(llm), ChatAgent("editor", "You edit.", llm(), logger=QUIET)], modes.sequential(), logger=QUIET)


def talkers(llm):
    members = [ChatAgent(name, f"You are {name}.", llm(), logger=QUIET) for name in "ab"]
    return Team(
        members, modes.round_robin(), until=until.text_mention("TERMINATE") | until.max_messages(9), logger=QUIET
    )


def refusing(llm, name, times=99):
    refusals = iter(range(1, times + 1))

    def check(call, turn):
        if call.name == name and next(refusals, None):
            raise Retry("Not allowed.")

    return clerk(llm, checks=[check])


def judged(llm):
    def check(call, turn):
        if call.name == "refund" and llm().run(f"May it refund {call.arguments['order']}?") != "yes":
            raise Retry("The judge says no.")

    return clerk(llm, checks=[check])


def small_then_large(llm):
    return clerk(lambda: Fallback(llm(model_name="small"), llm(model_name="large")))


def one(*replies, task="Refund A17.", build=clerk, budget=None, **options):
    """A program of one run, and the server's replies."""
    return lambda llm: [build(llm, **options).run(task, budget=budget)], replies


def two_turns(llm):
    return [clerk(llm).run(task, session=Session("s", "chat.sqlite")) for task in ("Refund A17.", "And B08.")]


def followed_up(llm):
    return [first := clerk(llm).run("Refund A17."), clerk(llm).run("And B08.", history=first)]


def racer(handler):
    last = handler.body["messages"][-1]["content"]
    return "request" if ROLE not in str(handler.body) else DONE if "Paid." in last else REFUND


def natively(*orders):
    calls = [{"id": each, "function": {"name": "refund", "arguments": json.dumps({"order": each})}} for each in orders]
    return completion(None, tool_calls=calls)


REFUND, OTHER, GUESS, LEAK = (call("refund", order=each) for each in ("A17", "B08", "Z42", "X99"))
GAS, RENT, TAX = (call("pay", bill=each) for each in ERRORS)
LOOK, ROOM, SLIP = call("events", day="Monday"), call("events", day="Monday", room="Hall"), call("events")
ORDERS, SHIP, ASK = call("orders"), call("ship", order="A17"), call("clerk", Task="Refund A17.")
DONE, NO, BLANK, DOWN = finish("Done."), finish("No."), finish(""), (503, {})
PAID, CIRCLES, ON = (REFUND, "request"), [LOOK] * 5, "What is on?"
MENDED = (GUESS, "request", REFUND, DONE)

PROGRAMS = {
    "intent_request": one(*PAID, DONE),
    "intent_question": one(REFUND, "question", REFUND, NO, task="Was A17 refunded?"),
    "intent_managed": one(ASK, *PAID, "request", DONE, DONE, task="Please sort out A17.", build=boss),
    "intent_managed_question": one(ASK, REFUND, "question", NO, NO, task="Was A17 refunded?", build=boss),
    "repeat_sent_back": one(*PAID, REFUND, DONE),
    "repeat_once": one(*PAID, REFUND, REFUND, "once", DONE),
    "repeat_again": one(*PAID, REFUND, REFUND, "again", DONE, task="Refund A17 twice."),
    "repeat_to_the_end": one(*PAID, REFUND, *[REFUND, "once"] * 4, REFUND),
    "raised_key_error": one(GAS, "request", GAS, DONE, task="Pay the gas."),
    "raised_value_error": one(RENT, "request", RENT, DONE, task="Pay the rent."),
    "raised_timeout": one(TAX, "request", TAX, TAX, "once", NO, task="Pay the tax."),
    "nowhere": one(*MENDED),
    "nowhere_insisted": one(GUESS, "request", GUESS, DONE),
    "example_leaked": one(LEAK, "request", LEAK, REFUND, DONE, example=True),
    "example_copied": one(*PAID, finish(COPY), DONE, example=True),
    "example_copied_then_blank": one(*PAID, finish(COPY), BLANK, BLANK, example=True),
    "look_around": one(SLIP, LOOK, DONE, task=ON),
    "look_around_refused": one(SLIP, LOOK, DONE, task=ON, build=partial(refusing, name="orders")),
    "filters_after_empty": one(ROOM, DONE, task=ON),
    "filters_after_repeat": one(ROOM, ROOM, DONE, task="What is on in the Hall?"),
    "answer_no_look": one(NO, LOOK, DONE, task=ON),
    "answer_after_error": one(ORDERS, SLIP, NO, LOOK, DONE, task=ON),
    "answer_after_empty": one(ROOM, NO, LOOK, DONE, task="What is on in the Hall?"),
    "answer_change_not_made": one(RENT, "request", DONE, NO, task="Pay the rent."),
    "answer_typed": one(finish(9), ORDERS, finish(2), task="How many orders?", output=int),
    "sum_up_repeated": one(*CIRCLES, "The review.", task=ON),
    "sum_up_max_steps": one(ORDERS, LOOK, "The review.", task=ON, max_exec_steps=2),
    "sum_up_rejected": one(*CIRCLES, LOOK, task=ON),
    "sum_up_refused": one(*CIRCLES, "The review.", task=ON, build=partial(refusing, name="Finish")),
    "sum_up_member": one(call("clerk", Task=ON), *CIRCLES, "The review.", DONE, task=ON, build=boss),
    "sum_up_sequential": one(*CIRCLES, "The review.", "A review is on.", task=ON, build=line),
    "manager_falls_back": one(ASK, *PAID, DONE, BLANK, BLANK, BLANK, build=boss),
    "undeclared_repeat": one(REFUND, REFUND, DONE, tools=UNDECLARED),
    "parallel_same_change": one(
        f"{ASK}\n{call('temp', Task='Refund A17.')}",
        *[racer] * 6,
        DONE,
        build=boss,
        names=("clerk", "temp"),
    ),
    "seen_part_of_path": one(call("erase", target="/data"), "request", DONE, task="Erase /data/old/a.txt now."),
    "seen_part_of_number": one(call("erase", target=12), "request", DONE, task="Erase the entry of 2026-12-30."),
    "seen_managers_id": one(
        call("clerk", Task="Erase Z42."), call("erase", target="Z42"), "request", "request", DONE, DONE, build=boss
    ),
    "seen_refuses": one(*[call("erase", target=each) for each in ("Z42", "A17")], "request", DONE, task="Erase it."),
    "check_stateful": one(REFUND, *PAID, DONE, build=partial(refusing, name="refund", times=1)),
    "check_asks_a_model": one(OTHER, "no", REFUND, "yes", "request", DONE, build=judged),
    "hook_edits": one(*MENDED, kind=EditsThePrompt),
    "hook_rewrites": one(*MENDED, kind=RewritesThePrompt),
    "own_prompt": one(GUESS, "request", REFUND, REFUND, DONE, generator=Literal),
    "forward_strips": one(RENT, "request", GUESS, RENT, RENT, DONE, task="Pay the rent.", kind=Strips),
    "hand_over": one(*PAID, "Hm.", REFUND, "Hm.", "Hm.", DONE, build=small_then_large),
    "native_two_calls": one(
        natively("Z42", "A17"), "request", "Done.", build=lambda llm: clerk(partial(llm, format="native"))
    ),
    "budget_at_side_question": one(REFUND, budget=Budget(model_calls=1)),
    "chinese": one(GUESS, "request", REFUND, REFUND, finish("已退款。"), task="请给订单A17退款。"),
    "team_idle": one("A review is on.", "Thanks!", "You are welcome.", "Goodbye.", task=ON, build=talkers),
    "team_terminate": one("A review is on.", "Thanks! TERMINATE", task=ON, build=talkers),
    "team_repeats": one(*["A review is on."] * 8, task=ON, build=talkers),
    "session": (two_turns, (*PAID, DONE, OTHER, "request", DONE)),
    "history": (followed_up, (*PAID, DONE, OTHER, "request", DONE)),
}
# Each stored run's agent, its task, and the replies up to where it stopped.
RUNS = {
    "parked": (clerk, "Refund and ship A17.", (SLIP, GUESS, "request", REFUND, SHIP)),
    "parked_member": (boss, "Refund and ship A17.", (ASK, *PAID, "request", REFUND, SHIP)),
    "parked_session": (clerk, "Now ship it.", (SHIP, "request")),
    "failed": (clerk, "Refund A17.", (*PAID, REFUND, DOWN)),
    "summed_up": (clerk, ON, (*CIRCLES, "The review.")),
}


def client_of(llm, runs):
    return TestClient(create_app(clerk(llm), runs=runs, approver_key=KEY), base_url="http://127.0.0.1")


def turn_of(llm, user, task):
    session = Session(user, "sessions.sqlite")
    return clerk(llm, tools=[*TOOLS, credit]).run(task, session=session, context=User(user))


def outcome(result):
    fields = {name: getattr(result, name) for name in ("answer", "completed", "stop_reason", "metadata", "output")}
    fields["messages"] = [[each.source, each.content, each.completed, each.stop_reason] for each in result.messages]
    return json.loads(json.dumps(fields | {"usage": asdict(result.usage)}, default=str))


def write_samples(server):
    def script(*replies):
        """A model with these replies. Those before them must have been used up, exactly."""
        assert len(server.requests) == max(len(scripted) - 1, 0), scripted
        scripted[:] = [*replies, (400, {})]
        server.replies, server.requests, RAN[:] = list(scripted), [], []
        return partial(LLM, base_url=server.url, max_retries=0)

    results, scripted, server.models = {}, [], LLAMA
    for name, (program, replies) in PROGRAMS.items():
        with cassette(f"{name}.jsonl", "record"):
            results[name] = list(map(outcome, program(script(*replies))))
    with durable.Runs("runs.sqlite") as runs:
        session = Session("s", "runs.sqlite")
        clerk(script(*PAID, DONE)).run("Refund A17.", session=session)
        for name, (build, task, replies) in RUNS.items():
            with suppress(LLMError):
                runs.run(build(script(*replies)), task, id=name, session=session if "session" in name else None)
        results["summed_up"] = [outcome(runs.get("summed_up").result)]
        with client_of(script(*PAID, REFUND, SHIP), runs) as client:
            client.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": RUNS["parked"][1]}]})
    turn_of(script(ORDERS, *PAID, DONE), "u1", "Refund my first order.")
    turn_of(script(call("credit"), "request", finish("You are credited.")), "u1", "Credit me.")
    turn_of(script(OTHER, "request", BLANK, BLANK, BLANK), "u1", "Refund B08.")
    with suppress(LLMError):
        turn_of(script(*PAID, DOWN), "u2", "Refund A17.")
    script()
    Path("results.json").write_text(json.dumps(results, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if FOLDER.exists():
        sys.exit("The samples are frozen.")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_samples(MockServer())
        assert not list(Path().glob("*-wal"))
        shutil.copytree(scratch, FOLDER, ignore=shutil.ignore_patterns("chat.*", "*-locks"))
