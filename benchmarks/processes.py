"""Times a whole process, and watches its memory."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import psutil


class Run(NamedTuple):
    seconds: float
    driver_mb: float  # peak resident memory, sampled
    worker_mb: float


def run(command: Sequence[object], on_sample: Callable[[], object] = lambda: None) -> Run:
    peaks = [0.0, 0.0]
    with tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=messages)
        driver, sampled = psutil.Process(process.pid), started
        while process.poll() is None:
            time.sleep(0.01)
            if time.perf_counter() - sampled > 0.25:
                sampled = time.perf_counter()
                on_sample()
                with contextlib.suppress(psutil.Error):
                    for member in (driver, *driver.children(recursive=True)):
                        peaks[member != driver] = max(peaks[member != driver], member.memory_info().rss / 1e6)
        seconds = time.perf_counter() - started
        if process.returncode:
            messages.seek(0)
            raise SystemExit(messages.read().decode())
    return Run(seconds, *peaks)
