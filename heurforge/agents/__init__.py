"""The search methods, a folder each, and what they share for proposing solvers."""
