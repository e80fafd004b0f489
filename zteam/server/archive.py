"""The folder in which a server keeps a cassette of each run."""

import os
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from starlette.requests import Request

from zteam.commons.errors import AlreadyRunning, CassetteError, ConfigError
from zteam.commons.keys import describe_error
from zteam.commons.results import Result
from zteam.commons.tasks import TaskPackage, input_of
from zteam.recording.recorder import PrivateWriter, Recorder
from zteam.recording.safe_contexts import SafeContext, names_a_secret, secrets_in, texts_in
from zteam.recording.turns import RecordedTurn
from zteam.recording.witness import Witness
from zteam.runtime.interceptor import intercepting, listening
from zteam.server.completion import Completion
from zteam.server.refusals import log

if TYPE_CHECKING:
    from zteam.durable import StoredRun
    from zteam.durable.served import ServedRuns

CASSETTE = "cassette"  # the field of a reply that names its file
_PROBE_BYTES = 2**16


@dataclass(frozen=True, repr=False)
class Label:
    """What a recording needs to know of its request."""

    completion_id: str
    credentials: list[str]
    about_run: dict[str, Any]  # goes to the client
    arrived: float = field(default_factory=time.time)

    @classmethod
    def of(cls, request: Request, completion: Completion) -> Self:
        headers = (value for name, value in request.headers.items() if names_a_secret(name))
        credentials = [*chain.from_iterable(map(secrets_in, headers)), *request.cookies.values()]
        return cls(completion.id, credentials, completion.run)

    def tell_of(self, name: str | None) -> None:
        if name:
            self.about_run[CASSETTE] = name


class Archive:
    """Its files are named by the time and by ids of the server's own. Once it is checked, a failure is only logged."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not (isinstance(folder, str | os.PathLike) and os.fspath(folder)):
            raise ConfigError(f"record is the folder that gets the cassettes, not {folder!r}.")
        self.folder = Path(folder).expanduser().resolve()

    def check(self) -> None:
        """Make the folder, and raise unless it takes a file."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.folder) as probe:
                probe.write(os.urandom(_PROBE_BYTES))
                probe.flush()
                os.fsync(probe.fileno())
        except OSError as error:
            why = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise ConfigError(f"Cannot record in {self.folder}: {why}.") from None

    async def record(self, run: Callable[[], Awaitable[Result]], task: TaskPackage, label: Label) -> Result:
        """Give the result of `run`, which does the task, with the name of its cassette in its metadata."""
        name, witness = f"{_stamp(label.arrived)}-{label.completion_id}.jsonl", Witness()
        try:
            context = SafeContext(input_of(task).context, label.credentials)
            writer = PrivateWriter(self.folder / name, context, partial(_complain, name))
        except Exception as error:
            _complain(name, error)
            return await run()
        witness.expect(task, context.data)
        label.tell_of(name)
        try:
            with listening(witness), intercepting(Recorder(writer, witness), whole_process=False):
                result = await run()
        finally:
            if not witness.root:  # it never started
                writer.discard()
        result.metadata[CASSETTE] = name
        return result

    @contextmanager
    def exporting(self, runs: "ServedRuns", id: str, label: Label | None) -> Iterator[None]:
        """Write a stored run's cassette anew after the block, which is an attempt at it, however that ends."""
        witness, is_elsewhere = Witness(), False
        try:
            with listening(witness):
                yield
        except AlreadyRunning:
            is_elsewhere = not witness.root
            raise
        finally:
            try:
                if not is_elsewhere and (run := runs.get(id)):
                    self._export(runs, run, witness, label)
            except Exception as error:
                _complain(f"of the run {id}", error)

    def _export(self, runs: "ServedRuns", run: "StoredRun", witness: Witness, label: Label | None) -> None:
        is_new = label and run.created >= label.arrived
        earlier = None if is_new else next(self.folder.glob(f"{_stamp(run.created)}-*run-{run.id}.jsonl"), None)
        parts = [_stamp(run.created), label.completion_id if label else "", f"run-{run.id}.jsonl"]
        path = earlier or self.folder / "-".join(filter(None, parts))
        if label and (earlier or witness.root):
            label.tell_of(path.name)
        if not witness.root:  # it had already ended
            return
        task = runs.task_of(run)
        given = input_of(task).context
        context = SafeContext(given, [*(label.credentials if label else ()), *_hidden_before(given, earlier)])
        witness.expect(task, context.data)
        witness.note_the_start()
        cut_short = None if run.result else (run.status, f"the stored run is {run.status}")
        entries = chain(runs.entries_of(run), witness.entries(cut_short))
        PrivateWriter(path, context, partial(_complain, path.name)).finish(entries)


def _hidden_before(context: Any, cassette: Path | None) -> set[str]:
    """What an earlier cassette of the run hid of its context. The request's own credentials are long gone."""
    if cassette:
        with suppress(CassetteError):
            return set(texts_in(SafeContext(context).data)) - set(texts_in(RecordedTurn.read(cassette).input.context))
    return set()


def _stamp(seconds: float) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))


def _complain(name: str, error: Exception) -> None:
    log.error("The cassette %s was not saved: %r", name, describe_error(error))
