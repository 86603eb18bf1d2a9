"""The browser console."""

from enhstream.stages.web.sink import Web

__all__ = ["Web"]
