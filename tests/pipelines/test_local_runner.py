"""The local runner, on pipelines of its own."""

import os
import signal
import time

import apache_beam as beam
import psutil
import pytest
from apache_beam.testing.util import assert_that, equal_to

from medlode.errors import InputError, MedlodeError
from medlode.pipelines.runners import LaunchOptions, Watcher, launch
from medlode.pipelines.runners.local import run_pipeline
from medlode.pipelines.runners.local_head_start import head_start
from medlode.transforms.counters import count
from medlode.transforms.read import Spread

TWO = LaunchOptions(workers=2)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline, f"{path.name} never appeared"
        time.sleep(0.01)


def test_groups_combiners_side_inputs_and_windows_behave_as_in_beam():
    def build(pipeline):
        numbers = pipeline | Spread(range(100))
        total = numbers | beam.CombineGlobally(sum)
        grouped = numbers | beam.Map(lambda n: (n % 3, n)) | beam.GroupByKey()
        shares = grouped | beam.MapTuple(
            lambda k, ns, all=0: (k, sum(ns), all), beam.pvalue.AsSingleton(total)
        )
        assert_that(shares, equal_to([(0, 1683, 4950), (1, 1617, 4950), (2, 1650, 4950)]))
        times = (
            numbers
            | beam.Map(lambda n: beam.window.TimestampedValue(n, n))
            | beam.Reshuffle()
            | beam.Map(lambda n, time=beam.DoFn.TimestampParam: int(time) - n)
        )
        assert_that(times, equal_to([0] * 100), label="times")

    launch(build, TWO)


def test_one_tasks_output_is_taken_up_by_another_worker_while_the_task_still_runs(tmp_path):
    def produce(_):
        yield os.getpid()
        wait_for(tmp_path / "consumed")

    def consume(producer):
        assert producer != os.getpid()
        (tmp_path / "consumed").touch()

    launch(lambda p: p | Spread([0]) | beam.FlatMap(produce) | beam.Reshuffle() | beam.Map(consume), TWO)
    assert (tmp_path / "consumed").exists()


def test_a_long_task_holds_up_no_other(tmp_path):
    def work(number):
        wait_for(tmp_path / "9") if number == 0 else (tmp_path / str(number)).touch()

    launch(lambda pipeline: pipeline | Spread(range(10)) | beam.Map(work), TWO)
    assert len(list(tmp_path.iterdir())) == 9


def test_counters_reach_the_watcher_and_beams_metrics_and_no_port_is_opened():
    heard = []

    class Listener(Watcher):
        def count(self, name, amount):
            heard.append(amount)

    def work(number):
        assert len(psutil.Process().net_connections("inet")) <= inherited
        count("things", number)

    inherited = len(psutil.Process().net_connections("inet"))
    options = LaunchOptions(watcher=Listener())
    result = run_pipeline(lambda pipeline: pipeline | Spread(range(5)) | beam.Map(work), options, 2)
    (counter,) = result.metrics().query(beam.metrics.MetricsFilter().with_name("things"))["counters"]
    assert counter.committed == sum(heard) == 10


def raise_(error):
    raise error


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        (lambda: raise_(InputError("Bad file.")), InputError, r"^Bad file\.$"),
        (lambda: raise_(OSError(28, "No space left")), OSError, "No space left$"),
        (lambda: 1 / 0, RuntimeError, "ZeroDivisionError"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), MedlodeError, r"worker died \(signal SIGKILL\)"),
    ],
)
def test_a_failing_worker_ends_the_run_and_the_other_workers(fault, kind, message):
    before = psutil.Process().children()
    with pytest.raises(kind, match=message):
        launch(lambda p: p | Spread([0, 1]) | beam.Map(lambda n: fault() if n else time.sleep(600)), TWO)
    assert psutil.Process().children() == before


def test_a_head_start_is_relayed_or_else_done_again():
    driver = os.getpid()

    def task(count):
        count("step", 1)
        yield os.getpid()

    def dying(count):
        if os.getpid() != driver:
            os._exit(1)
        yield "again"

    with head_start({"task": task, "dying": dying}) as begun:
        heard = []
        assert list(begun["task"](lambda *counter: heard.append(counter))) not in ([], [driver])
        assert (heard, list(begun["dying"](print))) == ([("step", 1)], ["again"])
