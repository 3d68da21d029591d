PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint soak bench-streams deploy-check gpu-check
.PHONY: test-kernels test-kernels-interpreted test-kernels-sm80 test-kernels-sm90

serve: .venv/.serve
	$(BIN)/nextok serve $(MODEL) $(ARGS)

test: .venv/.dev test-kernels
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

test-kernels: .venv/.dev
	$(MAKE) --jobs=3 test-kernels-interpreted test-kernels-sm80 test-kernels-sm90

test-kernels-interpreted:
	$(BIN)/pytest -q tests/cuda/interpreted

test-kernels-sm80:
	$(BIN)/pytest -q tests/cuda/compiled -k 'not H100'

test-kernels-sm90:
	$(BIN)/pytest -q tests/cuda/compiled -k H100

gpu-check: .venv/.dev
	$(BIN)/python tests/cuda/gpu_check.py $(ARGS)

soak: .venv/.dev
	SOAK=1 $(BIN)/pytest -s -m soak tests/operations $(ARGS)

bench-streams: .venv/.dev
	$(BIN)/python -m tests.speed.streams $(ARGS)

# Ray gets a network of its own, because its replicas listen on every interface.
DEPLOY_VENV ?= build/deploy-venv
deploy-check: $(DEPLOY_VENV)/.ready
	$(DEPLOY_VENV)/bin/python -m pytest $(addprefix tests/deploy/check_,chart.py prometheus.py image.py) $(ARGS)
	unshare --net sh -c 'ip link set lo up && $(DEPLOY_VENV)/bin/python -m pytest tests/deploy/check_ray.py $(ARGS)'

$(DEPLOY_VENV)/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(DEPLOY_VENV)
	$(DEPLOY_VENV)/bin/pip install --constraint constraints.txt --editable '.[dev,ray,deploy-check]'
	touch $@

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.serve: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.serve
