"""Nodes from a Python caller's `coords` or `matrix`."""

import numpy as np

from heurforge.errors import InputError
from heurforge.problems.base import Arrays, Data
from heurforge.problems.files import limits
from heurforge.problems.files.arguments import argument, up_to
from heurforge.problems.routing.metrics import from_coords, from_matrix


def nodes_of(arrays: Arrays) -> Data:
    if "coords" in arrays:
        return from_coords(argument(arrays, "coords", up_to(limits.NODES), range(2, 4), low=-limits.MAGNITUDE).values)
    numbers = argument(arrays, "matrix", up_to(limits.MATRIX_NODES), up_to(limits.MATRIX_NODES))
    matrix = numbers.values
    if matrix.shape != matrix.T.shape:
        raise InputError(f"matrix must be square, not of shape {matrix.shape}.")
    asymmetric = ~np.isclose(matrix, matrix.T, rtol=1e-12, atol=0)
    numbers.refuse(
        asymmetric, lambda at, _: f"the way back from {at % len(matrix)} differs; distances must be symmetric"
    )
    return from_matrix(np.triu(matrix, 1) + np.triu(matrix, 1).T)
