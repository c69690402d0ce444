"""The second pass: a small network that turns a candidate's evidence into the chance that it is right."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, kernel
from medlode.simd import LANES, load, spread, store


class Network(NamedTuple):
    """One hidden layer of rectifiers, a multiple of eight. The last row and the last item are biases."""

    hidden: Array  # float64 [item + 1, unit]
    output: Array  # float64 [unit + 1]


@kernel
def rescore(network: Network, items: Array, rows: Array, out: Array) -> None:
    """A loop and not a matrix product, whose rounding would depend on the size of the batch."""
    hidden, output = network
    count, units = hidden.shape[1], np.empty(hidden.shape[1])
    for row in rows:
        for unit in range(0, count, LANES):
            sums = load(hidden, items.shape[1] * count + unit)
            for at in range(items.shape[1]):
                sums = sums + spread(items[row, at]) * load(hidden, at * count + unit)
            store(units, unit, sums)
        total = output[-1]
        for unit in range(count):
            total += max(units[unit], 0.0) * output[unit]
        out[row] = 1 / (1 + np.exp(-total))
