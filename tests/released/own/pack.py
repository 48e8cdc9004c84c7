"""A working start: choose items for the most profit under a weight limit. Replace it piece by piece."""

import numpy as np

from heurforge import Infeasible, Integers

# All that the model is told of the problem. Name every key of an instance, and the form of a solution.
DESCRIPTION = """
Choose among n items so that their total weight is at most the capacity.
An instance has `profits` and `weights`, int arrays (n,), and `capacity`, an int.
A solution is an int array (n,) with 1 for each chosen item and 0 for the rest.
The objective is the total profit of the chosen items, to be maximised.
"""
MAXIMISE = True
TIME_LIMIT = 0.2  # seconds for each run of a solver
SEED = "pack_seed.py"  # optional: without it, the model writes the first solver


def generate(rng):
    """A random instance: a dict of numbers and arrays. Optional if you evolve on files, with --instances."""
    weights = rng.integers(1, 100, rng.integers(30, 120))
    return {"profits": weights + rng.integers(0, 30, len(weights)), "weights": weights, "capacity": weights.sum() // 3}


def read(path):
    """The instance in a file. Here: the capacity, then a profit and a weight for each item."""
    capacity, *items = map(int, path.read_text("utf-8-sig").split())
    profits, weights = np.reshape(items, (-1, 2)).T
    return {"profits": profits, "weights": weights, "capacity": capacity}


def domain(instance):
    """The form of a solution: Permutation(n), Integers(shape, low, high) or Reals(shape, low, high)."""
    return Integers(len(instance["weights"]), 0, 1)


def check(instance, solution):
    """The objective. `solution` is within the domain; every other constraint is yours to check."""
    if (weight := instance["weights"] @ solution) > instance["capacity"]:
        raise Infeasible(f"the items weigh {weight}, but the capacity is {instance['capacity']}")
    return instance["profits"] @ solution


def initial(instance):
    """Any valid solution, however poor."""
    return np.zeros(len(instance["weights"]), int)


def profile(instance):
    """Optional: features to group instances by. Without it, they are grouped by how solvers do on them."""
    return {"items": len(instance["weights"]), "room": instance["capacity"] / instance["weights"].sum()}


TIME_LIMIT = 10
INSTANCES = (8, 4, 4)
SCHEDULE = {"loop": [{"op": "fill"}], "stop": {"seconds": 10, "rounds": 20}}
