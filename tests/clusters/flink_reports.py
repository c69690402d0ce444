"""What Flink's REST API says of the last job."""

import base64
import json
from collections import Counter

from apache_beam.coders import VarIntCoder


def last_job(flink):
    latest = max(flink.ask("jobs/overview")["jobs"], key=lambda job: job["start-time"])
    return flink.ask(f"jobs/{latest['jid']}")


def records_by_task_manager(flink, step):
    job = last_job(flink)
    (vertex,) = (vertex for vertex in job["vertices"] if step in vertex["name"])
    subtasks = flink.ask(f"jobs/{job['jid']}/vertices/{vertex['id']}")["subtasks"]
    return {subtask["taskmanager-id"]: subtask["metrics"]["read-records"] for subtask in subtasks}


def shuffled_bytes(flink):
    """All that one stage sent another, but for the model's weights."""
    vertices = last_job(flink)["vertices"]
    return sum(vertex["metrics"]["write-bytes"] for vertex in vertices if "Weights" not in vertex["name"])


def counters(flink):
    (accumulator,) = flink.ask(f"jobs/{last_job(flink)['jid']}/accumulators")["user-task-accumulators"]
    totals = Counter()
    for metric in json.loads(accumulator["value"])["metrics"]["attempted"]:
        if metric["labels"].get("NAMESPACE") == "medlode":
            totals[metric["labels"]["NAME"]] += VarIntCoder().decode(base64.b64decode(metric["payload"]))
    return totals
