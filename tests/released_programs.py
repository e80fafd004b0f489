"""Programs whose scripted runs are frozen in samples/release-1, by running this file under release d36bf06."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel
from support import QUIET, MockServer, add, call, completion, finish

from zteam import (
    LLM,
    ABCAgent,
    AgentAct,
    BaseAgent,
    Budget,
    ChatAgent,
    ManagerAgent,
    Team,
    action,
    cassette,
    durable,
    modes,
    until,
)
from zteam.prompts import BasePromptGen

FOLDER = Path(__file__).parent / "samples/release-1"
TASK = "What is the stock of k77?"
COPY = "I can summarize my thought now."
LLAMA = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]


@action
def stock(code: str, shelf: int | None = None) -> str:
    """Look up an item."""
    return {"K-77": "412 in store", "long": "row " * 400}[code]


@action(approve=True)
def order(code: str) -> str:
    return "Ordered."


class Count(BaseModel):
    count: int


class EditsThePrompt(BaseAgent):
    def llm_layer(self, prompt):
        return super().llm_layer(prompt.replace("Looks up.", "Looks up, briefly.") + "\nBe exact.")


class CutsThePrompt(BaseAgent):
    def llm_layer(self, prompt):
        return self.llm.run(prompt.upper())


class PassesThePrompt(BaseAgent):
    def llm_layer(self, prompt):
        return super().llm_layer(prompt)

    def __action_parser__(self, raw_action):
        return super().__action_parser__(raw_action.replace("STOCK", "stock"))


class OwnClient(BaseAgent):
    def llm_layer(self, prompt):
        return finish("From my own client.")


class Appends(BasePromptGen):
    def action_prompt(self, *args, **kwargs):
        return super().action_prompt(*args, **kwargs) + "\nBe exact."


class Filters(BasePromptGen):
    def action_prompt(self, task, actions, action_chain, **kwargs):
        return super().action_prompt(task, actions[1:], action_chain[-1:], example="An example.", **kwargs)


class Literal(BasePromptGen):
    def action_prompt(self, task, actions, action_chain, labor_agents_doc=None):
        return f"{task.instruction} {labor_agents_doc} {[str(seen) for _, seen in action_chain]}"


class Relay(ABCAgent):
    def __call__(self, task):
        return self.inner(task.instruction) + self.inner.llm.run(task.instruction)


def clerk(llm, kind=BaseAgent, name="clerk", generator=None, answer=None, **options):
    made = kind(name, "Looks up.", llm, [stock, add, order], logger=QUIET, **options)
    if generator:
        made.prompt_gen = generator("Looks up.")
    if answer:
        made.add_example("Meaning of life?", [(AgentAct(name="Finish", params={"response": answer}), "Done.")])
    return made


def boss(llm, generator=None):
    made = ManagerAgent(llm, TeamAgents=[clerk(llm), clerk(llm, name="店员")], logger=QUIET)
    if generator:
        made.prompt_gen = generator()
    return made


def talkers(llm, mode, **options):
    return Team(
        [ChatAgent(name, f"You are {name}.", llm, logger=QUIET) for name in "ab"], mode, logger=QUIET, **options
    )


def relayed(llm):
    relay = Relay("relay", "Passes it on.")
    relay.inner = clerk(llm)
    return Team([clerk(llm, name="first"), relay], modes.sequential(), logger=QUIET)


LOOK, DONE, ASK = "Thought: Look.\nAction: " + call("stock", code="K-77"), finish("412"), call("clerk", Task=TASK)
# Each name's program, the server's replies, and the budget.
PROGRAMS = {
    "sent_back": (clerk, [call("stock", code="A123"), LOOK, finish("999"), DONE], None),
    "parroted": (lambda llm: clerk(llm, answer=COPY), [finish(COPY)], None),
    "parroted_twice": (lambda llm: clerk(llm, answer=COPY), [finish(COPY), finish(COPY), finish("None.")], None),
    "parroted_hooked": (
        lambda llm: clerk(llm, EditsThePrompt, answer=COPY),
        [finish(COPY)] * 2 + [finish("No.")],
        None,
    ),
    "insisted": (lambda llm: clerk(llm, answer="Yes, it is so."), [finish("Yes, it is so.")], None),
    "placeholder": (clerk, [finish("the answer")], None),
    "fallback": (boss, [ASK, LOOK, DONE, finish("the answer")], None),
    "repeated": (clerk, [LOOK], None),
    "raising": (clerk, [call("stock", code="x"), call("add", a="x"), call("nope"), "Hm.", finish("Unknown.")], None),
    "cut_off": (clerk, [completion(LOOK[:-3], "length"), call("stock", code="long"), finish("Rows.")], None),
    "several": (boss, [ASK + "\n" + call("店员", Task="库存？"), finish("None.")], None),
    "typed": (lambda llm: clerk(llm, output=Count), [LOOK, call("Finish", count="x"), call("Finish", count=412)], None),
    "over_budget": (boss, [ASK, LOOK, DONE], Budget(model_calls=2)),
    "over_budget_sent_back": (clerk, [call("stock", code="A123")], Budget(model_calls=1)),
    "hook_edits": (lambda llm: clerk(llm, EditsThePrompt), [LOOK, DONE], None),
    "hook_rewrites": (lambda llm: clerk(llm, CutsThePrompt), [LOOK, DONE], None),
    "hook_passes": (lambda llm: clerk(llm, PassesThePrompt), [LOOK + '\nSTOCK[{"code": "long"}]', DONE], None),
    "hook_own_client": (lambda llm: clerk(llm, OwnClient), [DONE], None),
    "generator_appends": (lambda llm: clerk(llm, generator=Appends), [LOOK, DONE], None),
    "generator_filters": (lambda llm: clerk(llm, generator=Filters), [LOOK, LOOK, LOOK, DONE], None),
    "generator_literal": (lambda llm: boss(llm, Literal), [*[call("nope")] * 2, "Hm.", ASK, LOOK, DONE], None),
    "selector": (lambda llm: talkers(llm, modes.selector(llm), until=until.max_messages(3)), ["c", "b", "Hi."], None),
    "consensus": (lambda llm: talkers(llm, modes.consensus(llm), until=until.max_messages(9)), [*"12", "yes"], None),
    "judge": (lambda llm: talkers(llm, modes.consensus(clerk(llm))), [*"12", finish("yes")], None),
    "relayed": (relayed, [finish("None."), finish("Same."), "More."], None),
}
# It parks at the order, after a reply that was sent back and an answer that was refused.
PARKED = [call("stock", code="A123"), LOOK, finish(COPY), finish(COPY), call("order", code="K-77")]
PARKED_KINDS = {"plain": BaseAgent, "hooked": EditsThePrompt}


def outcome(result):
    fields = {
        name: value
        for name, value in asdict(result).items()
        if name not in ("sources", "changes", "account", "request")
    }  # these came later
    return json.loads(json.dumps(fields, default=str))


if __name__ == "__main__":
    if (FOLDER / "results.json").exists():
        sys.exit("The samples are frozen.")
    server, results = MockServer(), {}
    server.models = LLAMA
    for name, (build, replies, budget) in PROGRAMS.items():
        server.replies = list(replies)
        with cassette(FOLDER / f"{name}.jsonl", "record"):
            results[name] = outcome(build(LLM(base_url=server.url)).run(TASK, budget=budget))
    for name, kind in PARKED_KINDS.items():
        server.replies = PARKED[name == "hooked" :]
        durable.run(clerk(LLM(base_url=server.url), kind, answer=COPY), TASK, id=name, db=FOLDER / "runs.sqlite")
    (FOLDER / "results.json").write_text(json.dumps(results, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
