"""Learn examples in one world from an agent that has none, check them in another, and save them for run.py."""

import argparse
from pathlib import Path

from suite import BUDGET, Suite

from zteam import LLM
from zteam.evaluation import learn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--theme", default="school:en", help="theme:language")
    options, llm = parser.parse_args(), LLM()
    Suite(f"{options.theme}:100", ["chain3", "effect"], llm, "none").run(options.out)
    check, file = Suite(f"{options.theme}:200", ["chain2", "sum"], llm, "none"), options.out / "examples.json"
    lesson = learn(check.agent_for, options.out, check.tasks, file, scorer=check.score, budget=BUDGET)
    print(f"Before:\n{lesson.before}\n\nAfter:\n{lesson.after}\n\n{file if lesson.kept else 'Not kept.'}")


if __name__ == "__main__":
    main()
