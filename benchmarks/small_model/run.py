"""Score the configured model on invented worlds. Run it again with the same --out to resume, or to see the table."""

import argparse
from pathlib import Path
from statistics import median

from questions import EASY, HARD, NO_ANSWER, invents_a_figure
from suite import Suite

from zteam import LLM
from zteam.evaluation import Report

# Prompts are tuned on the first set. Figures come from the second, a third of which is in Chinese.
SETS = {
    "tune": "port:en:1,museum:zh:1,school:zh:1,farm:en:1,school:en:2,farm:zh:2,museum:en:2:records",
    "report": "hotel:en:1,clinic:zh:1,railway:en:1:records",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--worlds", default="report", help="tune, report, or theme:language:seed[:records],...")
    parser.add_argument("--kinds", default=",".join(EASY + HARD))
    parser.add_argument("--examples", default="written", help="none, written, or a file from zteam learn")
    parser.add_argument("--unguided", action="store_true", help="no grammar, and nothing sent back")
    options = parser.parse_args()
    llm, specs = LLM(guide=not options.unguided), SETS.get(options.worlds, options.worlds).split(",")
    suites = {spec.replace(":", "-"): Suite(spec, options.kinds.split(","), llm, options.examples) for spec in specs}
    outcomes = [each for name, suite in suites.items() for each in suite.run(options.out / name).outcomes]

    for title, kinds in (("Easy", EASY), ("Hard", HARD)):
        if tier := [each for each in outcomes if each.id.endswith(kinds)]:
            print(f"\n{title}\n{Report(tier)}")
    unanswerable = [each.answer or "" for each in outcomes if each.id.endswith(NO_ANSWER)]
    print(f"\nInvented figures: {sum(map(invents_a_figure, unanswerable))} of {len(unanswerable)}")
    passed, failed = ([each.model_calls for each in outcomes if each.passed is which] for which in (True, False))
    if passed and failed:
        print(f"Model calls: {median(passed):g} in the median success, {max(failed)} in the longest failure")


if __name__ == "__main__":
    main()
