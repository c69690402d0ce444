"""Beam's FnApiRunner on forked workers. This is the only module that reaches into that runner's internals.

Beam's own `multi_processing` mode starts each worker cold, listens on every interface, deals work round-robin
and hangs if a worker dies. Here each stage runs in forks of the driver, on Beam's embedded SDK worker, and
talks over pipes. A reshuffle is a queue that all workers share, so the steps after it begin while those
before it still run, and whichever worker is free takes the next element.
"""

import functools
import itertools
import pickle
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import monitoring_infos
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.portability.api import beam_fn_api_pb2
from apache_beam.runners.portability.fn_api_runner import fn_runner

from medlode.errors import UsageError
from medlode.pipelines.runners import Build, LaunchOptions, Watcher, local_pool
from medlode.transforms import counters

_SHARE = "ShareAmongWorkers"


class _Share(beam.DoFn):
    def __init__(self, queue: int) -> None:
        self.queue = queue

    def process(self, element: Any, value: Any = beam.DoFn.WindowedValueParam) -> Iterator[Any]:
        driver = local_pool.driver
        if not driver or not driver.offer(self.queue, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)):
            yield element

    def finish_bundle(self) -> Iterator[Any]:
        while local_pool.driver and (value := local_pool.driver.get(self.queue)):
            yield pickle.loads(value)


class _ForkingBundleManager(fn_runner.BundleManager):
    """Runs a stage as one bundle in each worker. A stage with nothing to spread stays in the driver."""

    def __init__(self, context: Any, workers: int, watcher: Watcher) -> None:
        tokens = fn_runner.FnApiRunner.get_cache_token_generator(static=False)
        super().__init__(context, cache_token_generator=tokens)
        self.workers, self.watcher = workers, watcher

    def process_bundle(self, inputs: Any, expected_outputs: Any, *timers: Any, dry_run: bool = False) -> Any:
        context: Any = self.bundle_context_manager
        if context.stage.is_stateful() or dry_run or not local_pool.CAN_FORK:
            return super().process_bundle(inputs, expected_outputs, *timers, dry_run)  # type: ignore[call-arg]
        parts = {name: buffer.partition(self.workers) for name, buffer in inputs.items()}
        shares = any(_SHARE in transform.unique_name for transform in context.stage.transforms)
        if not shares and not any(any(part) for buffers in parts.values() for part in buffers[1:]):
            return super().process_bundle(inputs, expected_outputs, *timers)

        def work(worker: int) -> tuple[bytes, dict[str, list[bytes]]]:
            outputs: dict[str, list[bytes]] = {name: [] for name in expected_outputs}
            context.get_buffer = lambda _, name: outputs[name]
            (handler,) = context.worker_handlers
            handler.bundle_processor_cache.cached_bundle_processors.clear()  # the driver tears down its own
            counters.listener = local_pool.driver.count if local_pool.driver else None
            pa.set_cpu_count(self.workers)
            own = {name: buffers[worker] for name, buffers in parts.items()}
            response, _ = fn_runner.BundleManager.process_bundle(self, own, expected_outputs, *timers)
            handler.stop_worker()
            return response.SerializeToString(), outputs

        merged = beam_fn_api_pb2.InstructionResponse()
        for response, outputs in local_pool.run_forked(work, self.workers, self.watcher):
            merged.MergeFromString(response)
            for name, chunks in outputs.items():
                for chunk in chunks:
                    context.get_buffer(expected_outputs[name], name).append(chunk)
        metrics = list(monitoring_infos.consolidate(merged.process_bundle.monitoring_infos))
        result = beam_fn_api_pb2.ProcessBundleResponse(
            monitoring_infos=metrics, residual_roots=merged.process_bundle.residual_roots
        )
        return beam_fn_api_pb2.InstructionResponse(process_bundle=result), []


class LocalRunner(fn_runner.FnApiRunner):
    def __init__(self, workers: int, watcher: Watcher | None = None) -> None:
        super().__init__()
        self.workers, self.watcher = workers, watcher or Watcher()
        self._queues = itertools.count()

    def apply(self, transform: Any, input: Any, options: Any) -> Any:
        if not isinstance(transform, beam.Reshuffle):
            return super().apply(transform, input, options)
        shared = input | _SHARE >> beam.ParDo(_Share(next(self._queues)))
        shared.element_type = input.element_type
        return shared

    def _get_bundle_manager(self, bundle_context_manager: Any) -> Any:
        return _ForkingBundleManager(bundle_context_manager, self.workers, self.watcher)


def run_pipeline(build: Build, options: LaunchOptions, workers: int) -> Any:
    """Returns Beam's result, which has the job's metrics."""
    try:
        beam_options = PipelineOptions(list(options.beam_args), runner=None)
        direct = beam_options.view_as(DirectOptions)
        asked = direct.direct_num_workers
    except SystemExit:  # argparse has said what is wrong
        raise UsageError("A Beam pipeline option has a wrong value; correct it.") from None
    if options.workers is None and any("direct_num_workers" in argument for argument in options.beam_args):
        workers = asked or workers
    direct.direct_num_workers, direct.direct_running_mode = 1, "in_memory"
    # Beam asks for a view hundreds of times, and builds an argument parser for each. All share one state.
    vars(beam_options)["view_as"] = functools.cache(beam_options.view_as)
    pipeline = beam.Pipeline(LocalRunner(workers, options.watcher), beam_options)
    build(pipeline)
    try:
        return pipeline.run()
    except Exception as error:
        raise local_pool.first_raised(error) from None
