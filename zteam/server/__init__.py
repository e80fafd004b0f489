"""An agent or team behind OpenAI's chat API."""

from zteam.commons.extras import needs_extra

with needs_extra("serve"):
    from zteam.server.app import create_app

__all__ = ["create_app"]
