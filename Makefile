PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-checked test-oldest lint install

demo: $(VENV)/.installed
	$(BIN)/stream-er resolve examples/customers.csv examples/signups.jsonl

test: $(VENV)/.installed-dev
	$(BIN)/pytest

# The tests on the lowest version that pyproject.toml allows of each run-time dependency.
OLDEST := .cache/oldest
test-oldest:
	$(PYTHON) -m venv $(OLDEST)
	sed -nE '/^dependencies/,/^]/s/^  "([a-z-]+).*>=([0-9.]+).*/\1==\2/p' pyproject.toml >$(OLDEST)/pins
	$(OLDEST)/bin/pip install --quiet --constraint $(OLDEST)/pins --editable '.[dev]'
	STREAM_ER_CACHE=$(OLDEST)/kernels $(OLDEST)/bin/pytest $(TESTS)

# The engine's tests again, with every index in every kernel checked.
test-checked: $(VENV)/.installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/engine tests/engine/planted_faults.py tests/documents/test_matching.py

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

install: $(VENV)/.installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("stream-er needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q stream_er
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q stream_er
	@touch $@ $(VENV)/.installed

-include deploy/kafka.mk
