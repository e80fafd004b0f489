"""A key by which a service can tell a repeated call from a new one."""

import hashlib
import json
import uuid
from typing import Any

from zteam.commons.replay_keys import replay_key_of
from zteam.runtime.scope import current_scope


def idempotency_key() -> str:
    """Return a key by which a service can tell a repeated call from a new one.

    Call it inside a tool, and send the key to the service. Each call of the tool has its own key, which stays the same
    when a durable run has to make that call again. Outside a run, the key is new each time.
    """
    scope = current_scope()
    if scope is None:
        return uuid.uuid4().hex
    root = scope.lineage()[-1]
    with scope.run.lock:
        salt = root.salt = root.salt or (scope.interceptor and scope.interceptor.salt) or uuid.uuid4().hex
    return key_at(salt, scope.address, scope.name, scope.request)


def key_at(salt: str, address: str, name: str, request: Any = None) -> str:
    # A tool that starts again may make another call at the same address.
    call = json.dumps([salt, address, name, replay_key_of(request)], sort_keys=True)
    return hashlib.sha256(call.encode()).hexdigest()[:32]
