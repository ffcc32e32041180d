PYTHON ?= python3
BIN := .venv/bin
PACKAGES := longline webui crawler_manager link_generator spider_manager writer longline_core
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes \
	--custom-compile-command "make lock" pyproject.toml

.PHONY: run test services services-stop chaos bench lock schema bytecode

run: .venv/base.installed
	$(BIN)/python -m examples.practice_site --collect

test: .venv/dev.installed bytecode
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tests.services install
	$(BIN)/pytest -n 3

services: .venv/dev.installed
	@$(BIN)/python -m tests.services start

services-stop: .venv/dev.installed
	@$(BIN)/python -m tests.services stop

chaos: .venv/dev.installed bytecode
	$(BIN)/python -m tests.chaos $(CHAOS)

bench: .venv/dev.installed bytecode
	$(BIN)/python -m benchmarks $(BENCH)

lock: .venv/dev.installed
	$(LOCK) -o requirements/base.txt
	$(LOCK) --extra dev --constraint requirements/base.txt -o requirements/dev.txt

schema: .venv/base.installed
	$(BIN)/longline schema > docs/collector.schema.json

# An installed wheel starts from compiled files; so should a checkout that is being timed.
bytecode: | $(BIN)/python
	$(BIN)/python -m compileall -q $(PACKAGES)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "longline needs Python 3.11 or newer: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes -r $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
