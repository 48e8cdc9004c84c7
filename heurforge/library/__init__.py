"""Serves a library: retrieval, routing an instance to its solver, solving and export."""
