"""A process that takes runs from DBOS's queues, and rescues those of the dead."""

import threading
import time
from collections.abc import Callable, Mapping
from contextvars import Context

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer

from zteam.commons.errors import DurableError
from zteam.commons.keys import describe_error
from zteam.durable.attempts import attempt
from zteam.durable.database import Database, log
from zteam.durable.presence import dead_among, grace, present
from zteam.durable.queues import APPLICATION, APPLICATION_VERSION, WORKFLOW
from zteam.durable.records import RUNNING
from zteam.durable.store import Row, Store
from zteam.durable.tables import runs
from zteam.runtime.members import Member

_POLL_SECONDS = 0.2
_PATROL_SECONDS = 1.6
_SLOT_SECONDS = 10
_DBOS_POOL_SIZE = 3
_FOR_EVER = 10**9
_RUNNING = sa.select(runs.c.id, runs.c.attempt, runs.c.owner).where(runs.c.status == RUNNING)


class Worker:
    """`stop` makes it take no more runs. `leaving` also makes it hand back those that it has, at their next call."""

    def __init__(
        self, db: Database, targets: Mapping[str, Callable[[], Member]], slots: int, confirm: bool = True
    ) -> None:
        self.stop, self.leaving = threading.Event(), threading.Event()
        self._db, self._store, self._targets, self._slots = db, Store(db), targets, slots
        self._confirm = confirm
        # DBOS counts each queue by itself, so this holds the total when there are several targets.
        self._free_slots = threading.Semaphore(slots)
        self._in_hand: set[tuple[str, int]] = set()
        self._missing_since: dict[str, float] = {}

    def serve(self, limit: int | None) -> None:
        """`limit` caps each target's runs over all workers. `None` keeps the stored one, and 0 removes it."""
        with self._db.explaining(), present(self._db) as self._name:
            self._store.queues.client  # noqa: B018
            self._launch()
            try:
                for target in self._targets:
                    self._listen_to(target, limit)
                while not self.stop.is_set():
                    self._patrol()
                    self.stop.wait(_PATROL_SECONDS)
            finally:
                DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=_FOR_EVER)

    def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "system_database_url": self._store.queues.url,
                "executor_id": self._name,
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": _DBOS_POOL_SIZE,
                "sys_db_idle_transaction_timeout_sec": self._db.lease,
                "log_level": "ERROR",
            }
        )

        @DBOS.workflow(name=WORKFLOW)
        def workflow(id: str, number: int) -> None:
            Context().run(self._attempt, id, number)  # DBOS's own context forbids queueing from here

        DBOS.listen_queues(list(self._targets))
        DBOS.launch()

    def _listen_to(self, target: str, limit: int | None) -> None:
        if limit is None and (queue := self._store.queues.client.retrieve_queue(target)):
            limit = queue.global_concurrency
        slots = min(self._slots, limit or self._slots)
        DBOS.register_queue(
            target,
            worker_concurrency=slots,
            global_concurrency=limit or None,
            polling_interval_sec=_POLL_SECONDS,
            on_conflict="always_update",
        )
        log.info("Taking runs of %s: %d at once%s", target, slots, f", and {limit} over all workers" * bool(limit))

    def _attempt(self, id: str, number: int) -> None:
        # Without a slot here, it goes back for a worker that has one.
        has_slot = self._free_slots.acquire(timeout=_SLOT_SECONDS)
        self._in_hand.add((id, number))
        try:
            if held := self._claim(id, number):
                if has_slot and not self.stop.is_set():
                    attempt(self._store, held, self._targets[held.target], self.leaving, self._confirm)
                else:
                    self._db.patiently(lambda: self._store.hand_back(held))
                log.info("%s is %s", id, self._db.patiently(lambda: self._store.get(id)).status)
        except BaseException as error:
            log.error("%s failed with %s", id, describe_error(error))
        finally:
            self._in_hand.discard((id, number))
            if has_slot:
                self._free_slots.release()

    def _claim(self, id: str, number: int) -> Row | None:
        """It never gives up, since nothing else would start a run whose workflow has ended."""
        while True:
            try:
                return self._db.patiently(lambda: self._store.take_queued(id, number, self._name))
            except DurableError as error:
                log.error("%s cannot start yet. %s", id, error)
                time.sleep(_SLOT_SECONDS)

    def _patrol(self) -> None:
        queues = self._store.queues
        try:
            # Holders first and locks second, or a worker that started in between would look dead.
            taken = queues.taken()
            held = {(row.id, row.attempt): row.owner for row in self._db.execute(_RUNNING)}
            missing, now = dead_among(self._db, {*taken.values(), *held.values()} - {self._name}), time.monotonic()
            self._missing_since = {name: self._missing_since.get(name, now) for name in missing}
            dead = {name for name, since in self._missing_since.items() if now - since >= grace(self._db)}
            for (id, number), owner in (held | taken).items():
                # Our own attempt may have failed even to store its failure.
                dropped = owner == self._name and (id, number) in held and (id, number) not in self._in_hand
                if (owner in dead or dropped) and self._store.rescue(id, number, owner):
                    log.warning("%s lost its process, and was taken from it", id)
                if owner in dead and (id, number) in taken:
                    queues.abandon(id, number)
        except Exception as error:  # the database is away, and the next patrol will try again
            self._missing_since = {}
            log.warning("Could not look for dead workers: %s", describe_error(error).partition("\n")[0])
