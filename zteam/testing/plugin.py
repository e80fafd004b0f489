"""The pytest plugin. pytest loads it through an entry point."""

import hashlib
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import pytest

from zteam.commons.errors import CassetteError
from zteam.recording.cassettes import open_player
from zteam.recording.saving import replace_if_changed
from zteam.runtime.effects import MODEL
from zteam.runtime.interceptor import Interceptor, intercepting
from zteam.runtime.scope import Scope

_MARKER = "cassette"
_LONGEST_NAME = 80
_open = pytest.StashKey[ExitStack]()
_went_wrong = pytest.StashKey[bool]()
_is_stale = pytest.StashKey[bool]()
_ADVICE = "run pytest --zteam-record=stale"


class _NeverRan(Exception):
    """The test's set-up failed, so its cassette's calls went unused for a reason."""


class _NoLiveModel(Interceptor):
    def intercept(self, scope: Scope, request: Any, perform: Callable[[], Any]) -> Any:
        if scope.kind == MODEL:
            raise CassetteError(
                "A test's cassette does not cover teardown, or a fixture that tests share. "
                "Give this model call its own, with zteam.cassette(path)."
            )
        return perform()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("zteam")
    group.addoption(
        "--zteam-record", action="store_true", help="record the selected tests' cassettes from a live model"
    )
    # Each is a flag of its own, since one with an optional value would swallow the test's path after it.
    for which, which_tests in (("missing", "have none"), ("stale", "have none, or one that no longer matches")):
        about = f"record only the tests that {which_tests}"
        group.addoption(f"--zteam-record={which}", dest="zteam_only", action="store_const", const=which, help=about)
    group.addoption("--zteam-real-tools", action="store_true", help="run the real tools against the recorded replies")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_MARKER}(real_tools=False): replay this test's own zteam cassette")
    if config.getoption("zteam_only") == "stale":
        config.pluginmanager.register(_StaleTests())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    with intercepting(_NoLiveModel(), whole_process=True) if _has_cassette(item) else nullcontext():
        return (yield)


class _StaleTests:
    """A test is replayed, and run again live if it no longer matches. Going live midway would skip its tools' work."""

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        from _pytest.runner import runtestprotocol

        if not _has_cassette(item):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if item.stash.get(_is_stale, False):
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True


@pytest.fixture(autouse=True)
def _zteam_cassette_first(request: pytest.FixtureRequest) -> None:
    if _has_cassette(request.node):
        request.getfixturevalue("zteam_cassette")


@pytest.fixture
def zteam_cassette(request: pytest.FixtureRequest) -> Iterator[Path]:
    """Replay this test's cassette, or record it under --zteam-record. The value is its path."""
    marker = request.node.get_closest_marker(_MARKER)
    if marker and (marker.args or marker.kwargs.keys() - {"real_tools"}):
        pytest.fail(f"The {_MARKER} marker takes only real_tools=True or False.", pytrace=False)
    path, only = _path_for(request.node), request.config.getoption("zteam_only")
    needs_it = not path.exists() or request.node.stash.get(_is_stale, False)
    record = needs_it if only else request.config.getoption("zteam_record")
    real_tools = (marker.kwargs if marker else {}).get("real_tools", request.config.getoption("zteam_real_tools"))
    if not (record or path.exists()):
        pytest.fail(f"There is no cassette at {path}. Record it with: pytest --zteam-record=missing", pytrace=False)
    draft, stash = path.with_name(f"{path.name}.partial"), request.node.stash
    stash[_open], stash[_went_wrong] = ExitStack(), False
    if record:
        draft.unlink(missing_ok=True)
    stash[_open].enter_context(open_player(draft, "record") if record else _replayed(path, real_tools, stash))
    yield path
    with suppress(_NeverRan), stash[_open]:  # it is empty by now if the test ran
        raise _NeverRan
    if record and draft.exists() and not stash[_went_wrong]:
        replace_if_changed(draft, path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Closed here and not at teardown, so that unused calls fail the test itself."""
    with ExitStack() as closing:
        try:
            return (yield)
        finally:
            if _open in item.stash:
                closing.push(item.stash[_open])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """The failures of unittest and of subtests are only reported, and never raised."""
    report = yield
    if not (report.passed or hasattr(report, "wasxfail")):
        item.stash[_went_wrong] = True
    return report


def _has_cassette(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker(_MARKER)) or "zteam_cassette" in getattr(item, "fixturenames", ())


@contextmanager
def _replayed(path: Path, real_tools: bool, stash: pytest.Stash) -> Iterator[None]:
    stash[_is_stale] = True  # if it cannot be read
    with open_player(path, "replay", real_tools) as player:
        player.advice = _ADVICE
        try:
            yield
        finally:
            stash[_is_stale] = player.is_stale
    if unused := player.unused():
        stash[_is_stale] = True
        first = f"{unused[0].kind} call {unused[0].name}".strip()
        pytest.fail(
            f"{len(unused)} recorded calls in {path} were unused, starting with a {first} at {unused[0].at}. "
            f"If the change is meant, {_ADVICE}.",
            pytrace=False,
        )


def _path_for(item: pytest.Item) -> Path:
    classes = [each.name for each in item.listchain() if isinstance(each, pytest.Class)]
    name = ".".join([*classes, item.name])
    safe = re.sub(r"[^\w.-]+", "_", name).strip("_")[:_LONGEST_NAME]
    if safe != name or item.name != item.name.lower():  # some file systems ignore letter case
        safe += f"-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
    return item.path.parent / "cassettes" / item.path.stem / f"{safe}.jsonl"
