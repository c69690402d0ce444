# Each target installs what it needs into .venv. MEDLODE_DATA names the folder of corpora and samples;
# the tests that need it are skipped without it.
PYTHON ?= python3
DATA ?= data
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint test-clusters bench model

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(INSTALL) --editable '.[s3,gcs,dataflow,dask]' --requirement requirements-dev.txt
	touch $@

demo: .venv/installed
	rm -rf build/demo
	$(BIN)/medlode annotate src/medlode/sample.jsonl -o build/demo
	$(BIN)/medlode search build/demo aspirin
	$(BIN)/medlode relations build/demo
	$(BIN)/medlode report build/demo -o build/demo.html

test: .venv/installed-dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-clusters: .venv/installed-dev
	deploy/install-test-tools.sh
	deploy/install-scheduler-tools.sh
	$(BIN)/pytest --quiet -m cluster

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.annotate

# Rebuilds the default bundle as build/bundle from the folder that `medlode download` fills.
model: .venv/installed
	models/recipes/default.sh "$(DATA)" build/bundle
