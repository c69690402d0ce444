"""A real Flink cluster on loopback: a JobManager, TaskManagers, Beam's job server and its Python worker pool.

Run deploy/install-test-tools.sh once, for Java and the jars. Then `python deploy/flink/cluster.py` prints the
options that send a job to the cluster, and keeps it up until Ctrl-C.
"""

import argparse
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

TOOLS = Path(__file__).resolve().parents[2] / "build" / "tools"
HOST = "127.0.0.1"
_PATIENCE = 600  # seconds, for a busy machine

# What Flink's own start scripts open to it on Java 17.
_OPENED = ("lang", "lang.reflect", "io", "net", "nio", "text", "time", "util", "util.concurrent")
_JVM = [
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in _OPENED),
    *("--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED", "-Djava.net.preferIPv4Stack=true"),
    "-XX:MaxDirectMemorySize=16g",  # a ceiling; the slots decide how much is taken
    *("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),  # the JVMs only pass keys around
]
_MEMORY = {
    **{"framework.heap.size": "128m", "task.heap.size": "384m", "managed.size": "64m"},
    **{"framework.off-heap.size": "128m", "task.off-heap.size": "0m", "jvm-metaspace.size": "256m"},
    **{"jvm-overhead.min": "192m", "jvm-overhead.max": "192m"},
}


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Processes:
    """Servers by name, each with a log in `folder` and a process group of its own."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, command: Sequence[object], **environment: str) -> None:
        with (self.folder / f"{name}.log").open("ab") as log:
            self.running[name] = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | environment,
                start_new_session=True,
            )

    def kill(self, name: str) -> None:
        process = self.running.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def wait_for(self, is_ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not is_ready():
            for name, process in self.running.items():
                if process.poll() is not None:
                    raise SystemExit(f"The {name} has stopped; see {self.folder / name}.log.")
            if time.monotonic() > deadline:
                raise SystemExit(f"The cluster is not ready after {_PATIENCE} s; see {self.folder}.")
            time.sleep(0.5)

    def stop(self) -> None:
        for name in list(self.running):
            self.kill(name)


class Flink(Processes):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.rest, self.jobs, self.pool, rpc = free_ports(4)
        settings = {
            **dict.fromkeys(("jobmanager.rpc.address", "jobmanager.bind-host", "rest.address"), HOST),
            **dict.fromkeys(("rest.bind-address", "taskmanager.host", "taskmanager.bind-host"), HOST),
            **{"jobmanager.rpc.port": rpc, "rest.port": self.rest, "io.tmp.dirs": str(folder)},
            "taskmanager.cpu.cores": 1,
            **{f"taskmanager.memory.{part}": size for part, size in _MEMORY.items()},
            "heartbeat.interval": "2s",
            # Only the cluster can say this: Beam's own options for retries do nothing in a batch job.
            "restart-strategy.type": "fixed-delay",
            "restart-strategy.fixed-delay.attempts": 3,
            "restart-strategy.fixed-delay.delay": "10s",
            "pekko.ask.timeout": "120s",
            # Beam is on the cluster's class path here, so each job need not load it again.
            "classloader.resolve-order": "parent-first",
        }
        (folder / "config.yaml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))

    @property
    def options(self) -> list[str]:
        return [
            *(
                "--runner=FlinkRunner",
                f"--flink_master={HOST}:{self.rest}",
                f"--job_endpoint={HOST}:{self.jobs}",
            ),
            *("--environment_type=EXTERNAL", f"--environment_config={HOST}:{self.pool}"),
        ]

    def start_java(self, name: str, main: str, *arguments: object) -> None:
        java = [TOOLS / "bin" / "java", *_JVM, f"-Djava.io.tmpdir={self.folder}", "-cp", TOOLS / "jars" / "*"]
        java.append(Path(__file__).resolve().with_name("OnLoopback.java"))
        # Beam's jars hold Google's client, which has no business here.
        self.start(name, [*java, main, *arguments], NO_GCE_CHECK="true", FLINK_CONF_DIR=str(self.folder))

    def start_task_manager(self, name: str, slots: int = 1) -> None:
        main = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"
        settings = [f"-Dtaskmanager.resource-id={name}", f"-Dtaskmanager.numberOfTaskSlots={slots}"]
        settings += [f"-Dtaskmanager.memory.network.{end}={96 * slots}m" for end in ("min", "max")]
        self.start_java(name, main, "--configDir", self.folder, *settings)

    def ask(self, path: str) -> Any:
        """An answer of Flink's REST API."""
        with build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.rest}/{path}", timeout=120) as answer:
            return json.load(answer)

    def task_managers(self) -> set[str]:
        with suppress(OSError):
            return {manager["id"] for manager in self.ask("taskmanagers")["taskmanagers"]}
        return set()


@contextmanager
def running(folder: Path, task_managers: int = 2, slots: int = 1, python: object = None) -> Iterator[Flink]:
    """The workers run in `python`, by default this one, and with this process's environment variables."""
    if not (TOOLS / "jars").is_dir():
        raise SystemExit("Flink's jars are missing; run deploy/install-test-tools.sh.")
    flink = Flink(folder.resolve())
    try:
        main = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
        flink.start_java("jobmanager", main, "--configDir", flink.folder)
        flink.start_java(
            *("job-server", "org.apache.beam.runners.flink.FlinkJobServerDriver"),
            *(f"--flink-master={HOST}:{flink.rest}", f"--job-host={HOST}", f"--job-port={flink.jobs}"),
            *("--artifact-port=0", "--expansion-port=0", f"--artifacts-dir={flink.folder / 'artifacts'}"),
        )
        pool = ["-m", "medlode.pipelines.runners.worker_pool", "--port", flink.pool]
        flink.start("worker-pool", [python or sys.executable, *pool])
        flink.wait_for(lambda: is_listening(flink.rest))  # a TaskManager that comes too early waits 10 s
        for number in range(1, task_managers + 1):
            flink.start_task_manager(f"taskmanager-{number}", slots)
        flink.wait_for(lambda: len(flink.task_managers()) == task_managers)
        flink.wait_for(lambda: is_listening(flink.jobs) and is_listening(flink.pool))
        yield flink
    finally:
        flink.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task-managers", type=int, default=2)
    parser.add_argument("--slots", type=int, default=1, help="in each TaskManager")
    parser.add_argument("--folder", type=Path, default=TOOLS.parent / "flink", help="for logs and scratch")
    options = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(options.folder, options.task_managers, options.slots) as flink:
        print(f"Flink is up, with logs in {flink.folder}. Add these options to a command:", file=sys.stderr)
        print(shlex.join(flink.options), flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
