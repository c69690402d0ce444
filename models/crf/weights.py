"""The weights of a trained CRF, and their file format."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from medlode.errors import MedlodeError
from medlode.kernels import Array
from medlode.models.crf.features import MAX_REACH


def ordered_states(labels: Iterable[Iterable[str]]) -> list[str]:
    counts = Counter(label for row in labels for label in row)
    return sorted(counts, key=lambda state: (state not in ("O", "OO"), -counts[state]))


class Crf(NamedTuple):
    """One row of the last four arrays for each weight that is not zero, in order of feature."""

    states: Array  # their names; the one outside every span, else the commonest, is first
    transitions: Array  # float64 [from, to]
    feature: Array  # uint64
    offset: Array  # int8: where the token being labelled is, counted from the one that bears the feature
    state: Array  # int16
    weight: Array  # float32

    def to_bytes(self) -> bytes:
        """An `.npz` archive. Equal weights give equal bytes."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **self._asdict())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Crf":
        """Read an archive, and check all that the kernels take on trust."""
        try:
            with np.load(io.BytesIO(data)) as archive:
                crf = cls(*(archive[name] for name in cls._fields))
            count = len(crf.states)
            if (
                crf.transitions.shape != (count, count)
                or [array.dtype for array in crf[1:]] != ["f8", "u8", "i1", "i2", "f4"]
                or any(array.shape != (len(crf.feature),) for array in crf[2:])
                or not ((crf.state >= 0) & (crf.state < count) & (crf.feature > 0)).all()
                or (np.abs(crf.offset.astype(int)) > crf.feature & MAX_REACH).any()
                or (crf.feature[1:] < crf.feature[:-1]).any()
            ):
                raise ValueError("its arrays do not fit together")
        except (
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            OSError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise MedlodeError(f"A CRF in the bundle is damaged ({error}); copy the bundle again.") from None
        return crf
