"""Google Cloud Dataflow. Its mistakes take minutes to show, so all that can be checked is checked first."""

from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import GoogleCloudOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.dataflow.dataflow_runner import DataflowRuntimeException

from medlode.errors import MedlodeError, UsageError
from medlode.pipelines.runners.cluster import Cluster
from medlode.store.addresses import scheme_of

try:
    from apache_beam.runners.dataflow.internal.apiclient import DataflowJobAlreadyExistsError
    from google.api_core.exceptions import GoogleAPIError
    from google.auth.exceptions import GoogleAuthError
except ImportError:
    raise MedlodeError("Dataflow needs Google's libraries; install Medlode's `dataflow` extra.") from None

_REQUIRED = {"project": "PROJECT_ID", "region": "us-central1", "temp_location": "gs://BUCKET/tmp"}
_FILES_PER_MACHINE = 100
_MAX_MACHINES = 16


class Dataflow(Cluster):
    name = "Dataflow"
    job_error = DataflowRuntimeException

    def check(self) -> None:
        cloud = self.given.view_as(GoogleCloudOptions)
        if missing := [
            f"--{name} {example}" for name, example in _REQUIRED.items() if not getattr(cloud, name)
        ]:
            raise UsageError(f"Dataflow needs more options; give {' '.join(missing)}.")
        # Beam would answer a wrong location by making a bucket of its own.
        validator = PipelineOptionsValidator(self.given, None)
        cloud.dataflow_endpoint = None  # Beam checks that later, unless it is an emulator's
        errors = validator.validate_cloud_options(cloud)
        for name in ("temp_location", "staging_location", "template_location"):
            errors += validator.validate_gcs_path(cloud, name) if getattr(cloud, name) else []
        if errors:
            raise UsageError(errors[0])
        if local := next((address for address in self.addresses if not scheme_of(address)), None):
            raise UsageError(f"Dataflow's workers cannot reach {local} on this machine; use a gs:// address.")

    def defaults(self) -> list[str]:
        """A fixed number of machines, since autoscaling cannot tell that a tiny element is a whole file."""
        defaults = [*super().defaults(), "--disk_size_gb=50"]
        if not any("enable_prime" in argument for argument in self.options.beam_args):  # Prime picks its own
            defaults.append("--machine_type=n2-standard-4")
        if not any(map(self.value, ("--max_num_workers", "--autoscaling_algorithm"))):
            machines = min(1 + len(self.addresses) // _FILES_PER_MACHINE, _MAX_MACHINES)
            defaults += [f"--num_workers={machines}", "--autoscaling_algorithm=NONE"]
        if not self.needs_package():
            defaults.append("--sdk_location=container")
        return defaults

    def rehearse(self, pipeline: beam.Pipeline) -> None:
        """This runner has a dry run of its own, which makes the whole request and does not send it."""
        self.submit(pipeline)

    def follow(self, result: Any) -> None:
        self.watcher.note(f"Dataflow runs this as job {result.job_id()}.")
        super().follow(result)

    def submit(self, pipeline: beam.Pipeline) -> Any:
        try:
            return pipeline.run(test_runner_api=False)
        except DataflowJobAlreadyExistsError:
            raise MedlodeError(
                "Dataflow is running a job of this --job_name; let that one end first."
            ) from None
        except (GoogleAPIError, GoogleAuthError) as error:
            raise MedlodeError(
                f"Dataflow did not take the job ({str(error).splitlines()[0]}); check your access to it."
            ) from None
