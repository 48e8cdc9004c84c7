"""Finds out which solver is best, by a running estimate, and sets numbers with a tuner. It spends no tokens."""
