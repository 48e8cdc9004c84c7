"""The HTTP API, which also serves the dashboard."""

from heurforge.web.api.server import serving

__all__ = ["serving"]
