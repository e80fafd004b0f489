"""Score zteam and its peers on public sets. Run it again with the same --out to resume, or to see the table."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import openai
import public_sets
from public_sets import TUNING_ROWS, Problem
from scores import add_score, read_scores, table
from systems import MAX_CALLS, PEERS, zteam_agent

from zteam import LLM, ABCAgent, Budget, LLMError, TaskPackage, Usage
from zteam.evaluation import Outcome, evaluate
from zteam.runtime.effects import effect
from zteam.runtime.scope import this_scope

NO_ANSWER = "(no answer)"
FULL_SIZES = {"bfcl": 20, "gsm8k": 30, "hotpotqa": 30}


class Spent(BaseException):
    """Ends a peer's loop, whatever it catches."""


class Entrant(ABCAgent):
    """One system on one problem. Short of a crash it always answers, since BFCL scores the calls that were made."""

    def __init__(self, system: str, problem: Problem, llm: LLM) -> None:
        super().__init__(system, problem.role)
        self.problem, self.llm = problem, llm

    def __call__(self, task: TaskPackage) -> str:
        if self.name == "zteam":
            return (
                zteam_agent(self.problem, self.llm).run(task.instruction, budget=Budget(model_calls=MAX_CALLS)).answer
                or NO_ANSWER
            )
        run = effect("peer", {"task": task.instruction}, self._run_peer)
        if run["crash"]:
            raise RuntimeError(run["crash"])
        return str(run["answer"])

    def _run_peer(self) -> dict[str, Any]:
        client = openai.OpenAI(base_url=self.llm.base_url, api_key=self.llm.api_key or "unused", timeout=3600)
        create: Any = client.chat.completions.create
        scope, replies, outages = this_scope(), list[Any](), list[Exception]()

        def counted(**request: Any) -> Any:
            # Zigent would repeat a call to the limit, for minutes. Stopping it early can only raise its score.
            if len(replies) >= MAX_CALLS or (self.name == "zigent" and self.problem.is_decided()):
                raise Spent
            try:
                reply = create(**request | {"temperature": 0, "max_tokens": 1024})
            except openai.APIConnectionError as error:
                outages.append(error)
                raise Spent from None
            scope.charge(Usage(0, 1, reply.usage.prompt_tokens, reply.usage.completion_tokens))
            replies.append(reply.choices[0].message.model_dump(exclude_none=True))
            return reply

        vars(client.chat.completions)["create"] = counted
        answer, crash = "", ""
        try:
            with suppress(Spent):
                answer = PEERS[self.name](self.problem, client, self.llm.model_name or "")
        except ImportError as error:
            raise SystemExit(f"{error}. docs/benchmarks.md says how to install the peers.") from None
        except Exception as error:
            crash = repr(error)
        if outages:  # not the peer's fault, so it is tried again on the next run
            raise LLMError(str(outages[0]))
        return {"answer": answer.strip() or NO_ANSWER, "crash": crash, "replies": replies}


def problems_of(name: str, options: argparse.Namespace) -> Iterator[Problem]:
    count = options.count or FULL_SIZES[name]
    if name == "hotpotqa":
        return public_sets.hotpotqa(options.data, count, options.out / "paragraphs", options.skip)
    return {"bfcl": public_sets.bfcl, "gsm8k": public_sets.gsm8k}[name](options.data, count, options.skip)


def attempt(system: str, problem: Problem, llm: LLM, out: Path) -> Outcome:
    entrant = Entrant(system, problem, llm)
    report = evaluate(entrant, [problem.task], out, scorer=lambda result, _: problem.score(result.answer or ""))
    return report.outcomes[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="it will quote the data, so keep it out of the project")
    parser.add_argument("--scores", type=Path, help="a task that is in this file is not run (default: OUT/scores.csv)")
    parser.add_argument("--sets", default=",".join(FULL_SIZES))
    parser.add_argument(
        "--systems", default="zteam,native,zigent", help="smolagents too, if you accept that it runs code"
    )
    parser.add_argument("--count", type=int, help="tasks of each set, or of each BFCL category (default: 30, and 20)")
    parser.add_argument("--skip", type=int, default=TUNING_ROWS, help="rows of each file; tune on unscored ones")
    parser.add_argument("--jobs", type=int, default=1, help="tasks at a time")
    options = parser.parse_args()
    path, llm = options.scores or options.out / "scores.csv", LLM(timeout=3600)
    scores = read_scores(path)

    def score(entry: tuple[str, str, Problem]) -> None:
        name, system, problem = entry
        add_score(path, name, system, attempt(system, problem, llm, options.out / name / system / problem.task.id))

    unscored = [
        (name, system, problem)
        for name, system in product(options.sets.split(","), options.systems.split(","))
        for problem in problems_of(name, options)
        if problem.task.id not in scores.get((name, system), ())
    ]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(score, unscored))  # an error or Ctrl-C drops the tasks that have not started
    print(*table(read_scores(path)), sep="\n")


if __name__ == "__main__":
    main()
