"""Proposals without a model: searches over schedules, and recombination of shipped operators."""
