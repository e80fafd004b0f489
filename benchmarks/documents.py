"""How well `DocumentSearch` finds HotpotQA's supporting paragraphs, and what it costs as a folder grows."""

import argparse
import json
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import Any

from zteam.actions import DocumentSearch


def write(folder: Path, paragraphs: list[tuple[str, str]]) -> None:
    for index, (title, text) in enumerate(paragraphs):
        (folder / f"{index}.md").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")


def recall(rows: list[Any], paragraphs: dict[str, str], embed: str | None) -> float:
    """The share of a question's supporting paragraphs that its three results come from."""
    files = {title: f"({index}.md)" for index, title in enumerate(paragraphs)}
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), list(paragraphs.items()))
        search = DocumentSearch(folder, embed)
        found = [(search(row["question"]), {title for title, _ in row["supporting_facts"]}) for row in rows]
    return fmean(fmean(files[title] in results for title in wanted) for results, wanted in found)


def cost(count: int, paragraphs: dict[str, str], questions: list[str], embed: str | None) -> str:
    def seconds(search: DocumentSearch, question: str) -> float:
        started = time.perf_counter()
        search(question)
        return time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), list(islice(cycle(paragraphs.items()), count)))
        first, again = (DocumentSearch(folder, embed, index=Path(folder, ".index")) for _ in range(2))
        built, opened = seconds(first, questions[0]), seconds(again, questions[0])
        searched = median(seconds(again, each) for each in questions[:20])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    by = "Both" if embed else "Words"
    return f"| {count:,} | {by} | {built:.1f} | {opened:.2f} | {searched * 1000:.0f} | {peak:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="HotpotQA's rows, as JSON Lines")
    parser.add_argument("--embed", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000])
    options = parser.parse_args()
    rows = [json.loads(line) for file in options.files for line in file.read_text("utf-8").split("\n") if line.strip()]
    paragraphs = {title: "".join(sentences) for row in rows for title, sentences in row["context"]}
    questions = [row["question"] for row in rows]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:  # so that each has its own peak
        for embed in (None, options.embed):
            share = pool.submit(recall, rows, paragraphs, embed).result()
            print(
                f"Recall@3, {len(rows)} questions, {len(paragraphs):,} paragraphs, embed={embed}: {share:.3f}",
                flush=True,
            )
        print("| Documents | By | First index, s | From a kept one, s | A search, ms | Peak MiB |")
        print("|--:|---|--:|--:|--:|--:|")
        for count in options.sizes:
            for embed in (None, options.embed):
                print(pool.submit(cost, count, paragraphs, questions, embed).result(), flush=True)


if __name__ == "__main__":
    main()
