"""Reads text files and tables, whatever the problem. docs/files.md describes the formats."""
