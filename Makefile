PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
NODE_TOOLS := tests/browser/node_modules/.package-lock.json
PYTEST := $(BIN)/pytest --numprocesses=2 --dist=loadfile

.PHONY: demo test test-slow test-all lint benchmark lock

demo: .venv/installed
	$(BIN)/nearlink demo

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-slow: .venv/installed-dev $(NODE_TOOLS)
	$(PYTEST) -m slow

test-all: .venv/installed-dev $(NODE_TOOLS)
	$(PYTEST)

lint: .venv/installed-dev $(NODE_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	tests/browser/node_modules/.bin/biome ci --error-on-warnings --no-errors-on-unmatched
	cd .typecheck && ../$(BIN)/lint-imports ../.importlinter --no-cache

benchmark: .venv/installed
	$(BIN)/nearlink scenario benchmark --out out/benchmark

# Needs uv. Plain pins serve both pip and uv, on any index.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(NODE_TOOLS): tests/browser/package-lock.json
	npm ci --prefix tests/browser --silent

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml requirements.lock
	$(INSTALL) .
	@touch $@

.venv/installed-dev: .venv/pyvenv.cfg pyproject.toml requirements.lock
	$(INSTALL) ".[dev]"
	@touch $@ .venv/installed
