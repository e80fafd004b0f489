"""A key by which a service can tell a repeated call from a new one."""

import hashlib
import uuid

from zteam.runtime.scope import current_scope


def idempotency_key() -> str:
    """Unique to this tool call, and the same when a durable run has to make it again."""
    scope = current_scope()
    if scope is None:
        return uuid.uuid4().hex
    salt = scope.run.interceptor and scope.run.interceptor.salt
    salt = salt or scope.lineage()[-1].notes.setdefault("salt", uuid.uuid4().hex)
    return hashlib.sha256(f"{salt} {scope.address}".encode(errors="replace")).hexdigest()[:32]
