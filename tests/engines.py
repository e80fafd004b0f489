"""Stopping the local engines that a test started, and reading what `mock_engine` was asked."""

import json
from pathlib import Path

from zteam.llm.local import loading


def stop_engines():
    while loading._engines:
        loading._engines.popitem()[1].close()


def calls():
    return list(map(json.loads, Path("calls.jsonl").read_text().splitlines()))
