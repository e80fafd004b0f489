"""A cassette as one web page that works offline."""

from zteam.viewer.page import render

__all__ = ["render"]
