PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS ?= sampler command reading queries serving variational logs updating distributed report everything defaults

.PHONY: demo test test-slow test-soak test-cluster lint bench protos lock

demo: .venv/demo
	$(BIN)/datot demo

test: .venv/dev
	$(BIN)/pytest -n auto -m "not slow and not soak and not cluster"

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

# Needs uv. requirements.txt is what the product runs on, and requirements-dev.txt adds the extras and the tools.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(LOCK) --all-extras --group dev --output-file requirements-dev.txt
	$(LOCK) --constraint requirements-dev.txt --output-file requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo: pyproject.toml requirements-dev.txt | $(BIN)/python .venv/kernels
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable ".[demo]"
	touch $@

.venv/dev: pyproject.toml requirements-dev.txt | $(BIN)/python .venv/kernels
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@

.venv/bench: .venv/dev
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --group bench
	touch $@

# numba's cache does not notice when a kernel's callee changes in another file.
.venv/kernels: $(shell grep -rlE --include='*.py' 'numba|inference\.compiled' services) | $(BIN)/python
	find services -name '*.nb[ic]' -delete
	touch $@
