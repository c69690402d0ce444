"""Beam's Python worker pool, for beside a TaskManager: `python -m medlode.pipelines.runners.worker_pool`.

Whoever can reach a pool can run code in it. Beam's own command listens on every interface, and starts the
first `python` on the PATH. This one listens on loopback, and its workers run in its own environment.
"""

import argparse
import os
import signal
import subprocess
import sys
import threading
from typing import Any

from medlode.pipelines.runners.local_startup import import_beam

_SIDE_INPUT_CACHE = 100 << 20  # bytes; it holds the CRFs' weights


def work(control_address: str, worker_id: str) -> None:
    from apache_beam.runners.worker.sdk_worker import SdkHarness

    try:
        SdkHarness(control_address, worker_id=worker_id, state_cache_size=_SIDE_INPUT_CACHE).run()
    except Exception as error:
        print(f"Worker {worker_id} lost its TaskManager: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # a bundle's thread may wait for the TaskManager for ever


def serve(port: int) -> None:
    from apache_beam.portability.api import beam_fn_api_pb2
    from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer

    class Pool(BeamFnExternalWorkerPoolServicer):
        def StartWorker(self, request: Any, _: Any) -> Any:
            worker = [request.control_endpoint.url, request.worker_id]
            self._worker_processes[request.worker_id] = process = subprocess.Popen(
                [sys.executable, "-m", __spec__.name, "--worker", *worker],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            )
            threading.Thread(target=process.wait, daemon=True).start()  # it may end without being told to
            return beam_fn_api_pb2.StartWorkerResponse()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Beam ends the workers at exit
    address, server = Pool.start(use_process=True, port=port, host="127.0.0.1")
    print(f"The worker pool listens on {address}.", file=sys.stderr, flush=True)
    try:
        server.wait_for_termination()
    finally:
        server.stop(0)


def main() -> None:
    import_beam(lean=True)
    from medlode.pipelines.runners.flink import WORKER_POOL_PORT

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=WORKER_POOL_PORT)
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        work(*arguments.worker)
    else:
        serve(arguments.port)


if __name__ == "__main__":
    main()
