# Each target sets up its own virtual environment in $(VENV), and rebuilds the core when it changes.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CORE := setup.py $(shell find csrc -type f) $(wildcard boostcore/_core/*.p[xy][dix])

.PHONY: demo test lint bench test-avx512 clean

demo: $(VENV)/core $(VENV)/extra-bench
	$(BIN)/python -m bench.demo

test: $(VENV)/core $(VENV)/extra-bench $(VENV)/extra-test
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/core $(VENV)/extra-lint $(VENV)/extra-bench
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/core $(VENV)/extra-bench $(VENV)/extra-peers
	$(BIN)/python -m bench $(ARGS)

# Runs the tests with SIMDe's headers standing in for AVX-512, in a copy of the checkout.
test-avx512: $(VENV)/core $(VENV)/extra-bench $(VENV)/extra-test
	rm -rf build/emulated && mkdir -p build/emulated
	cp -R $$(ls | grep -vx build) build/emulated
	cd build/emulated && export CFLAGS="$$CFLAGS -DBC_EMULATE_AVX512 -Wno-psabi" BOOSTCORE_ISA=avx512 \
		&& $(abspath $(BIN))/python setup.py -q build_ext --inplace --force \
		&& $(abspath $(BIN))/python -m pytest --ignore tests/test_packaging.py $(ARGS)

clean:
	rm -rf $(VENV) build dist bench-results *.egg-info boostcore/_core/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

# Installs an extra's packages alone, since naming the project would build the core again.
$(VENV)/extra-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c "import tomllib; extras = tomllib.load(open('$<', 'rb'))['project']['optional-dependencies']; print(*extras['$*'], sep='\n')" > $@.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $@.txt
	touch $@
