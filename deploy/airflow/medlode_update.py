"""An Airflow 3 DAG: update the dataset every night, then check that it is current.

Medlode runs from its own environment, since Beam and Airflow pin the same libraries differently.
Set the Airflow variables `medlode_program` and `medlode_dataset` to change the two paths.
"""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# Passed as environment variables, so that the shell never reads a value as a command.
SETTINGS = {
    "MEDLODE": "{{ var.value.get('medlode_program', '/opt/medlode/bin/medlode') }}",
    "DATASET": "{{ var.value.get('medlode_dataset', '/var/lib/medlode/medline') }}",
}

with DAG(
    "medlode_update",
    schedule="17 3 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,  # one run applies every pending file
    max_active_runs=1,
    default_args={"env": SETTINGS, "append_env": True},
):
    update = BashOperator(
        task_id="update",
        bash_command='"$MEDLODE" update "$DATASET"',
        retries=2,
        retry_delay=timedelta(minutes=20),
        execution_timeout=timedelta(hours=6),
    )
    check = BashOperator(task_id="check", bash_command='"$MEDLODE" status "$DATASET" --max-age 4d')
    update >> check
