"""Apache Flink. Left to itself, Beam uses one slot for a job, and one Python process in a TaskManager."""

import json
from http.client import HTTPException
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from apache_beam.options.pipeline_options import FlinkRunnerOptions
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner

from medlode.errors import MedlodeError, UsageError
from medlode.pipelines.runners.cluster import Cluster
from medlode.store.addresses import shown

WORKER_POOL_PORT = 50000
_NETWORK_MB_FOR_A_SLOT = 80  # the graph's four roots start together, and each reserves 16 MB for its result


class Flink(Cluster):
    name = "Flink"
    server_options = ("--execution_mode_for_batch", "--flink_conf_dir")

    @property
    def master(self) -> str:
        return FlinkRunner.add_http_scheme(self.given.view_as(FlinkRunnerOptions).flink_master).rstrip("/")

    def check(self) -> None:
        if self.master in MAGIC_HOST_NAMES:
            raise UsageError("Flink needs the address of its JobManager; give --flink_master HOST:8081.")

    def ask(self, path: str, method: str = "GET") -> Any:
        try:
            request = Request(f"{self.master}/{path}", method=method)
            # Directly, as Flink's own client does, whatever proxy is set for downloads.
            with build_opener(ProxyHandler({})).open(request, timeout=60) as answer:
                return json.load(answer)
        except (OSError, ValueError, HTTPException):
            raise MedlodeError(
                f"No JobManager answers at {shown(self.master)}; start Flink, or correct --flink_master."
            ) from None

    def _namesakes(self) -> set[str]:
        return {job["jid"] for job in self.ask("jobs/overview")["jobs"] if job["name"] == self.job_name}

    def submit(self, pipeline: Any) -> Any:
        self._earlier = self._namesakes()
        return super().submit(pipeline)

    def cancel(self, result: Any) -> None:
        """Beam's job server only stops waiting for the job, so Flink is told too."""
        result.cancel()
        if len(ours := self._namesakes() - self._earlier) == 1:  # else another job shares the user's name
            self.ask(f"jobs/{ours.pop()}?mode=cancel", "PATCH")

    def defaults(self) -> list[str]:
        """Use every slot, each with a Python process of its own."""
        if self.options.is_dry:
            return super().defaults()
        managers = self.ask("taskmanagers")["taskmanagers"]
        slots = [manager["slotsNumber"] for manager in managers]
        if not slots and not self.value("--parallelism"):
            raise MedlodeError(
                "Flink has no TaskManagers; start some, or give --parallelism if it starts them on demand."
            )
        version = ".".join(self.ask("config")["flink-version"].split(".")[:2])
        if version not in FlinkRunnerOptions.PUBLISHED_FLINK_VERSIONS:
            supported = ", ".join(FlinkRunnerOptions.PUBLISHED_FLINK_VERSIONS)
            raise MedlodeError(f"Beam cannot run on Flink {version}; use one of {supported}.")
        is_external = (self.value("--environment_type") or "").upper() == "EXTERNAL"
        return [
            *super().defaults(),
            f"--flink_version={version}",
            f"--parallelism={sum(slots)}",
            f"--sdk_worker_parallelism={max(slots, default=1)}",
            "--environment_cache_millis=10000",  # or Python would start anew between two stages
            *self._one_process_for_each_slot(managers),
            *([f"--environment_config=localhost:{WORKER_POOL_PORT}"] if is_external else []),
        ]

    def _one_process_for_each_slot(self, managers: list[Any]) -> list[str]:
        """Slots get a TaskManager's processes in turn, as their stages start. So only if the stages start one
        after another does each slot tag in a process of its own, and that takes more network memory.
        """
        if all(manager["slotsNumber"] == 1 for manager in managers):
            return []
        network = (each["memoryConfiguration"]["networkMemory"] / each["slotsNumber"] for each in managers)
        if min(network) >= _NETWORK_MB_FOR_A_SLOT << 20:
            return ["--execution_mode_for_batch=BATCH_FORCED"]
        self.watcher.note(
            "Some slots may share a Python process, which is slower; give each TaskManager one slot, "
            f"or {_NETWORK_MB_FOR_A_SLOT} MB of network memory for each."
        )
        return []
