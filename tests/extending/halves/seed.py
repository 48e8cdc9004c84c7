import numpy as np

from heurforge.solvers.contract import operator


@operator()
def setup(state):
    state.numbers = state.instance["numbers"]


@operator(share=(0.1, 0.5))
def fill(state, share=0.1):
    """Takes the largest numbers that fit in a share of the total."""
    total, chosen = state.numbers.sum(), np.zeros(state.size, int)
    for index in np.argsort(-state.numbers):
        if state.numbers @ chosen + state.numbers[index] <= share * total:
            chosen[index] = 1
    state.offer(chosen, total - state.numbers @ chosen)
