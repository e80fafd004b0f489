"""Actions that search the web or a folder of documents."""

from zteam.actions.search.documents import DocumentSearch

__all__ = ["DocumentSearch"]
