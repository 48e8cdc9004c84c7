"""Where clients find the HTTP server of a run. The server itself is in `heurforge.web.api`."""
