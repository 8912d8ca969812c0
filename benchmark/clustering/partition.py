"""Put points in an order that keeps near ones together."""

import numpy as np

from benchmark.arrays import Floats, Ints


def principal_axes(points: Floats) -> Floats:
    """An orthogonal matrix whose first columns are the directions in which the points spread most."""
    sample = points[:: len(points) // 4096 + 1].astype(float)
    sample -= sample.mean(axis=0)
    axes: Floats = np.linalg.eigh(sample.T @ sample)[1][:, ::-1].copy()
    return axes


def kd_order(points: Floats, cell_size: int) -> Ints:
    """The rows in k-d tree order: every aligned run of `cell_size * 2**n` rows is one branch."""
    order = np.arange(len(points))
    coordinates = np.ascontiguousarray(points.T)
    branches = [order]
    while branches:
        rows = branches.pop()
        if len(rows) > cell_size:
            sample = points[rows[:: len(rows) // 64 + 1]]
            widest = coordinates[(sample.max(axis=0) - sample.min(axis=0)).argmax()]
            middle = cell_size << (((len(rows) - 1) // cell_size).bit_length() - 1)
            rows[:] = rows[widest[rows].argpartition(middle)]
            branches += [rows[:middle], rows[middle:]]
    return order
