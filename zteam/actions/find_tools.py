"""The action with which an agent that has many tools searches for those that it was not shown. The loop answers it."""

from zteam.actions.base import BaseAction
from zteam.actions.parameters import Parameter, Signature, share_signature

FindTools = BaseAction("FindTools", "You have many more actions than these. Search for them if none of these fits.")
FindTools.changes = False
_QUERY = Parameter("query", "a few words on what you need to do, in the language of the other actions", str)
share_signature(FindTools, Signature({_QUERY.name: _QUERY}))
