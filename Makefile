PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test test-all lint benchmark lock

demo: .venv/installed
	$(BIN)/nearlink demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m "not slow"

test-all: .venv/installed-dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd .typecheck && ../$(BIN)/lint-imports --config ../.importlinter --no-cache

benchmark: .venv/installed
	$(BIN)/nearlink scenario benchmark --out out/benchmark

# Needs uv. Plain pins serve both pip and uv, on any index.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml requirements.lock
	$(INSTALL) .
	@touch $@

.venv/installed-dev: .venv/pyvenv.cfg pyproject.toml requirements.lock
	$(INSTALL) ".[dev]"
	@touch $@ .venv/installed
