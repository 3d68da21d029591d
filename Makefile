PYTHON ?= python3
BIN := .venv/bin

.PHONY: test-kernels test-kernels-interpreted test-kernels-sm80 test-kernels-sm90 gpu-check
.PHONY: soak bench-streams
.PHONY: serve test lint

serve: .venv/.serve
	$(BIN)/nextok serve $(MODEL) $(ARGS)

test: .venv/.dev test-kernels
	$(BIN)/pytest $(ARGS)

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
