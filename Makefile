PYTHON ?= python3
BIN := .venv/bin
COMPILE := $(BIN)/uv pip compile --quiet --no-header --no-annotate pyproject.toml
QUICK := -n auto -m "not slow and not soak and not cluster"
BENCHMARKS ?= sampler command reading queries serving variational logs updating distributed report everything defaults

.PHONY: demo test test-oldest test-slow test-soak test-cluster lint bench protos lock

demo: .venv/demo
	$(BIN)/datot demo

test: .venv/dev
	$(BIN)/pytest $(QUICK)

# The same tests on the oldest versions that pyproject.toml allows. The tools stay as they are locked.
OLDEST := build/oldest
test-oldest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(COMPILE) --python $(OLDEST) --all-extras --resolution lowest-direct --output-file $(OLDEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --override $(OLDEST)/versions.txt --requirement requirements-dev.txt --editable .
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/kernels $(OLDEST)/bin/pytest $(QUICK)

test-slow: .venv/dev
	$(BIN)/pytest -n auto --dist loadgroup -m "slow and not soak and not cluster"

test-soak: .venv/dev
	$(BIN)/pytest -m soak

# On the cluster that KUBECONFIG names, which must be able to get IMAGE: docs/kubernetes.md.
test-cluster: .venv/dev
	@test -n "$$KUBECONFIG" -a -n "$(IMAGE)" || { echo "usage: KUBECONFIG=FILE make test-cluster IMAGE=NAME:TAG" >&2; exit 2; }
	DATOT_IMAGE=$(IMAGE) $(BIN)/pytest --verbose --durations 10 tests/chart tests/cluster

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	for name in $(BENCHMARKS); do $(BIN)/python -m tools.bench.$$name || exit; done

protos: .venv/dev
	$(BIN)/python tools/generate_protos.py

# requirements.txt is what the product runs on, and requirements-dev.txt adds the extras and the tools.
LOCK := $(COMPILE) --universal --python-version 3.11
lock: | $(BIN)/uv
	$(LOCK) --all-extras --group dev --output-file requirements-dev.txt
	$(LOCK) --constraint requirements-dev.txt --output-file requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements-dev.txt uv

.venv/demo: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable ".[demo]"
	touch $@

.venv/dev: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@

.venv/bench: .venv/dev
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --group bench
	touch $@
