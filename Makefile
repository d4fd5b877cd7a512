PYTHON ?= python3
VENV := .venv

.PHONY: setup test lint demo bench installs clean

setup: $(VENV)/.ready

$(VENV)/.ready: pyproject.toml
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

test: setup
	$(VENV)/bin/python -m pytest -q -n auto

lint: setup
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict cctools
	$(VENV)/bin/lint-imports

demo: setup
	$(VENV)/bin/python -m tests.demo

# HISTORY names a config dir to measure on; without it, one is made. BENCH takes flags, such as --wide.
bench: setup
	$(VENV)/bin/python -m tests.bench $(HISTORY) $(BENCH)

# INSTALLS=--all tries every installer with a wheel, the sdist and a git URL.
installs: setup
	$(VENV)/bin/python -m tests.installs $(INSTALLS)

clean:
	rm -rf $(VENV) build dist .mypy_cache .ruff_cache .pytest_cache .import_linter_cache
