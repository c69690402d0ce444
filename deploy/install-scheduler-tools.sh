#!/bin/sh
# Installs the parsers that check the schedulers' files: systemd's, cron's, Kubernetes' schemas and Airflow.
set -eu
cd "$(dirname "$0")/.."
environment=$PWD/build/tools/schedulers

if ! command -v systemd-analyze >/dev/null || ! command -v crontab >/dev/null; then
    if [ "$(id -u)" != 0 ]; then
        echo "systemd-analyze or crontab is missing; install the packages systemd and cron." >&2
        exit 1
    fi
    apt-get update -qq
    apt-get install -qq --yes --no-install-recommends systemd cron
fi

if [ ! -e "$environment/installed" ]; then
    uv venv --quiet --clear "$environment"
    uv pip install --quiet --python "$environment/bin/python" \
        apache-airflow-core==3.3.2 kubernetes-validate==1.37.0
    touch "$environment/installed"
fi
