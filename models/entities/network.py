"""The second pass: a small network that turns a candidate's evidence into the chance that it is right."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, kernel


class Network(NamedTuple):
    """One hidden layer of rectifiers. The last row of `hidden` and the last item of `output` are biases."""

    hidden: Array  # float32 [item + 1, unit]
    output: Array  # float32 [unit + 1]


@kernel
def rescore(network: Network, items: Array, rows: Array, out: Array) -> None:
    """A loop and not a matrix product, whose rounding would depend on the size of the batch."""
    hidden, output = network
    units = np.empty(hidden.shape[1], np.float32)
    for row in rows:
        for unit in range(len(units)):
            units[unit] = hidden[-1, unit]
        for at in range(items.shape[1]):
            value = items[row, at]
            if value:
                for unit in range(len(units)):
                    units[unit] += value * hidden[at, unit]
        total = output[-1]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * output[unit]
        out[row] = 1 / (1 + np.exp(-np.float64(total)))
