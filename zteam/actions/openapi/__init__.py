"""Actions from the OpenAPI specification of an HTTP service."""

from zteam.actions.openapi.service import OpenAPI

__all__ = ["OpenAPI"]
