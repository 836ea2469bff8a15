PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)-oldest
# These try the servers, the store and the packaging more than they try Scrapy.
NOT_ON_OLDEST := test_many_hosts.py test_faults.py test_installed.py

.PHONY: demo test test-oldest lint

demo: $(VENV)/.installed
	$(BIN)/python example_project/demo.py

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n auto

# The crawl tests on the oldest supported Scrapy.
test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/python -m pytest -n auto tests/plugin $(addprefix --ignore tests/plugin/,$(NOT_ON_OLDEST))

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet --editable '.[test]' 'scrapy==2.13.4'
	touch $@
