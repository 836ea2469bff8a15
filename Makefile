PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)-oldest
NEWEST := $(VENV)-newest
# These try the servers, the store, the matching and the packaging more than they try Scrapy.
NOT_ON_OLDEST := test_many_hosts.py test_faults.py test_installed.py test_shared_store.py test_real_data.py \
	test_example_project.py
# A few tests take a minute, so a core that has finished takes over what another has left.
PYTEST := -m pytest -n auto --dist worksteal

# Installs into the virtual environment $(1). uv does that ten times as fast as pip, and compiles as pip does if asked.
define install
test -x $(1)/bin/uv || ($(PYTHON) -m venv $(1) && $(1)/bin/python -m pip install --quiet uv)
$(1)/bin/uv pip install --quiet --compile-bytecode --python $(1)/bin/python --editable $(2)
endef

.PHONY: demo test test-quick test-oldest test-newest lint

demo: $(VENV)/.installed
	$(BIN)/python example_project/demo.py

# The tests start hundreds of processes, and each would compile the package anew where bytecode is not written.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q scrapy_entityres
	$(BIN)/python $(PYTEST)

# About two minutes on two cores: every test that is not marked slow.
test-quick: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q scrapy_entityres
	$(BIN)/python $(PYTEST) -m "not slow"

# The crawl tests on the oldest supported Scrapy.
test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/python -m compileall -q scrapy_entityres
	$(OLDEST)/bin/python $(PYTEST) tests/plugin $(addprefix --ignore tests/plugin/,$(NOT_ON_OLDEST))

# The quick tests on the newest Python that conda-forge has. It needs micromamba.
test-newest:
	test -x $(NEWEST)-python/bin/python || micromamba create --yes --quiet --prefix $(CURDIR)/$(NEWEST)-python -c conda-forge python
	$(MAKE) test-quick VENV=$(NEWEST) PYTHON=$(NEWEST)-python/bin/python

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml
	$(call install,$(VENV),.)
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(call install,$(VENV),'.[dev]')
	touch $@

$(OLDEST)/.installed: pyproject.toml
	$(call install,$(OLDEST),'.[test]' 'scrapy==2.13.4')
	touch $@
