PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint bench lock dist check-install

demo: $(READY)
	$(BIN)/jointdx demo

test: $(READY)
	tests/install-programs
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For one row or the small inputs alone: make bench ARGS="wavelet --quick"
bench: $(READY)
	$(BIN)/python -m benchmarks.speed $(ARGS)

dist: $(READY)
	rm -rf dist
	$(BIN)/python -m build

check-install: dist
	PYTHON=$(PYTHON) tests/check-install

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

# Pins what .venv holds. The build tag (+cpu) is dropped, since each platform has its own.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock
