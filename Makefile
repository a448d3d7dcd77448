PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-checked test-oldest lint install

demo: $(VENV)/.installed
	$(BIN)/stream-er resolve examples/customers.csv examples/signups.jsonl

# More processes than cores, since the worker's tests mostly wait. Each has a broker of its own.
JOBS ?= 4
test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal

# The tests on the lowest version that pyproject.toml allows of each run-time dependency.
OLDEST := .cache/oldest
test-oldest:
	$(PYTHON) -m venv $(OLDEST)
	sed -nE '/^dependencies/,/^]/s/^  "([a-z-]+).*>=([0-9.]+).*/\1==\2/p' pyproject.toml >$(OLDEST)/pins
	$(OLDEST)/bin/pip install --quiet --constraint $(OLDEST)/pins --editable '.[dev]'
	STREAM_ER_CACHE=$(OLDEST)/kernels $(OLDEST)/bin/pytest $(TESTS)

# Tests that between them reach every kernel, again, with every index checked.
CHECKED := planted_faults.py test_model.py test_kind_contract.py test_hard_cases.py \
	test_optimizer.py test_ftrl.py test_postings.py \
	test_threads.py::test_parts_that_outgrow_their_room_are_encoded_to_the_same_bytes \
	test_rules.py::test_rules_hold_through_any_order_of_changes \
	test_threads.py::test_the_same_bytes_come_out_whichever_thread_runs_first \
	test_time.py::test_adjusted_binding_finds_the_papers_three_authors
test-checked: $(VENV)/.installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(CHECKED:%=tests/engine/%) tests/documents/test_matching.py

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
