"""The first solver: fills the knapsack greedily, in an order that noise changes from call to call."""

import numpy as np

from heurforge.solvers.contract import operator


@operator()
def setup(state):
    """Runs first on each instance. Keep your data on `state`."""
    state.worth = state.instance["profits"] / state.instance["weights"]


@operator(noise=(0.0, 1.0))  # a knob, with the bounds that evolution may move it in
def fill(state, noise=0.5):
    """One short burst of work. Operators are called in turn until the time is up."""
    order = np.argsort(-state.worth * state.rng.lognormal(0, noise, state.size))
    fits = state.instance["weights"][order].cumsum() <= state.instance["capacity"]
    chosen = np.zeros(state.size, int)
    chosen[order[fits]] = 1
    state.offer(chosen, state.instance["profits"] @ chosen)
