"""Keeps a command's start quick."""

import atexit
import gc
import sys


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("this command does without pandas", name=name)


def without_pandas() -> None:
    """Arrow imports pandas wherever it is installed, which takes longer than most commands' work.

    Only for a process that is Medlode's own: it lasts, and so does Arrow's memory of it.
    """
    if _NoPandas not in sys.meta_path:
        sys.meta_path.insert(0, _NoPandas)


def start_quickly() -> None:
    """Imports make many objects and little garbage, so a short command collects seldom, and not at exit."""
    without_pandas()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
