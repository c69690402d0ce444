"""Time and memory of `medlode induce`: `python -m benchmarks.induce INPUT... [--clusters N]`."""

import argparse
import resource
import subprocess
import sys
import time
from tempfile import TemporaryDirectory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to `medlode induce`.")
    parser.add_argument("--clusters", default="1000")
    known, others = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        arguments = ["induce", "-o", folder, "--clusters", known.clusters, *others]
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "medlode", *arguments], stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - started
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{known.clusters} clusters: {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    print(f"Largest process: {usage.ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    main()
