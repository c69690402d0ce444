# One image for Dataflow's workers, the Flex Template's launcher, and Flink's worker pool.
# From the repository's root: docker build -f deploy/Dockerfile -t medlode .
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base:20260122-rc00 AS launcher

FROM apache/beam_python3.11_sdk:2.79.0
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher

# The kernels are compiled below, for any processor, so that no worker has to compile them.
ENV NUMBA_CPU_NAME=generic
ENV OPENBLAS_NUM_THREADS=1
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/medlode/launch.py

WORKDIR /opt/medlode
COPY deploy/dataflow/launch.py ./
COPY pyproject.toml setup.py requirements.txt README.md LICENSE NOTICE source/
COPY src source/src
COPY models source/models
COPY pipelines source/pipelines
COPY transforms source/transforms
RUN pip install --no-cache-dir "./source[s3,gcs]" \
    && medlode annotate source/src/medlode/sample.jsonl -o warm-up --workers 1 \
    && rm -r source warm-up

# Beam's entry point stays, since Dataflow starts a worker through it.
