"""DBOS's queues: one for each target, and one workflow for each attempt at a run.

So a worker that wakes from a pause can finish only its own, abandoned workflow.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import sqlalchemy as sa

from zteam.durable.database import Database

if TYPE_CHECKING:
    from dbos import DBOSClient

APPLICATION = "zteam"
WORKFLOW = "zteam_attempt"
# DBOS's default is a hash of the source, which would strand queued runs at every upgrade.
APPLICATION_VERSION = "1"


class Queues:
    """DBOS is slow to import, so a run that never leaves its process does not wait for it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.url = db.url.set(drivername=db.url.get_backend_name()).render_as_string(hide_password=False)

    @cached_property
    def client(self) -> "DBOSClient":
        """Touch it before a transaction that enqueues, since it first sets up DBOS's own tables."""
        from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

        DBOS.migrate(self.url)  # a client never does, even when its tables are those of an earlier DBOS
        return DBOSClient(
            system_database_engine=self._db.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def forget(self, id: str, attempts: int) -> None:
        """Or a new run with this id would never start."""
        if sa.inspect(self._db.engine).has_table("queues", None if self._db.is_sqlite else "dbos"):
            self.client.delete_workflows([f"{id}#{attempt}" for attempt in range(1, attempts + 1)])

    def put(self, connection: sa.Connection, target: str, id: str, attempt: int) -> None:
        self.client.enqueue_in_transaction(
            connection,
            {
                "workflow_name": WORKFLOW,
                "queue_name": target,
                "workflow_id": f"{id}#{attempt}",
                "app_version": APPLICATION_VERSION,
            },
            id,
            attempt,
        )

    def taken(self) -> dict[tuple[str, int], str]:
        """The attempts that workers have taken and not finished, each with its worker."""
        pending = self.client.list_workflows(status="PENDING", name=WORKFLOW, load_input=False, load_output=False)
        parts = ((each.workflow_id.rpartition("#"), each.executor_id or "") for each in pending)
        return {(id, int(attempt)): worker for (id, _, attempt), worker in parts}

    def abandon(self, id: str, attempt: int) -> None:
        """It then no longer counts against the limit on concurrent runs."""
        self.client.cancel_workflow(f"{id}#{attempt}")
