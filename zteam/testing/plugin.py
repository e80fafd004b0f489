"""The pytest plugin. pytest loads it through an entry point."""

import hashlib
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from zteam.recording.cassettes import open_deck

_MARKER = "cassette"
_LONGEST_NAME = 80
_open = pytest.StashKey[ExitStack]()


class _NeverRan(Exception):
    """The test's set-up failed, so whatever was recorded must not replace its cassette."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("zteam")
    group.addoption(
        "--zteam-record", action="store_true", help="record the selected tests' cassettes from a live model"
    )
    group.addoption("--zteam-real-tools", action="store_true", help="run the real tools against the recorded replies")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_MARKER}(real_tools=False): replay this test's own zteam cassette")


@pytest.fixture(autouse=True)
def _zteam_marker(request: pytest.FixtureRequest) -> None:
    if request.node.get_closest_marker(_MARKER):
        request.getfixturevalue("zteam_cassette")


@pytest.fixture
def zteam_cassette(request: pytest.FixtureRequest) -> Iterator[Path]:
    """Replay this test's cassette, or record it under --zteam-record. The value is its path."""
    marker = request.node.get_closest_marker(_MARKER)
    if marker and (marker.args or marker.kwargs.keys() - {"real_tools"}):
        pytest.fail(f"The {_MARKER} marker takes only real_tools=True or False.", pytrace=False)
    path, record = _path_for(request.node), request.config.getoption("zteam_record")
    real_tools = (marker.kwargs if marker else {}).get("real_tools", request.config.getoption("zteam_real_tools"))
    if not (record or path.exists()):
        pytest.fail(f"There is no cassette at {path}. Record it with: pytest --zteam-record", pytrace=False)
    stack = request.node.stash[_open] = ExitStack()
    stack.enter_context(_recorded(path) if record else _replayed(path, real_tools))
    yield path
    with suppress(_NeverRan), stack:  # it is empty by now if the test ran
        raise _NeverRan


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Closed here and not at teardown, so that a cassette sees the test fail, and can fail it."""
    with ExitStack() as closing:
        try:
            return (yield)
        finally:
            if _open in item.stash:
                closing.push(item.stash[_open])


@contextmanager
def _recorded(path: Path) -> Iterator[None]:
    with open_deck(path, "record") as deck:
        yield
        deck.went_live = True  # a test that no longer calls anything has an empty cassette


@contextmanager
def _replayed(path: Path, real_tools: bool) -> Iterator[None]:
    with open_deck(path, "replay", real_tools) as deck:
        yield
    if unused := deck.unused():
        first = f"{unused[0].kind} call {unused[0].name}".strip()
        pytest.fail(
            f"{len(unused)} recorded calls in {path} were unused, starting with a {first} at {unused[0].at}. "
            "If the change is meant, run pytest --zteam-record.",
            pytrace=False,
        )


def _path_for(item: pytest.Item) -> Path:
    classes = [each.name for each in item.listchain() if isinstance(each, pytest.Class)]
    name = ".".join([*classes, item.name])
    safe = re.sub(r"[^\w.-]+", "_", name).strip("_")[:_LONGEST_NAME]
    if safe != name or item.name != item.name.lower():  # some file systems ignore letter case
        safe += f"-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
    return item.path.parent / "cassettes" / item.path.stem / f"{safe}.jsonl"
