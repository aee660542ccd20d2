# Each target sets up its own virtual environment in $(VENV), and rebuilds the core when it changes.
# docs/contributing.md says what the targets are for, and what else they need.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
CORE := setup.py $(shell find csrc -type f) $(wildcard boostcore/_core/*.p[xy][dix])
TESTABLE := $(VENV)/core $(VENV)/extra-bench $(VENV)/extra-test
VARIANTS := test-asan test-ubsan test-tsan test-avx512 test-neon
STRICT := -Wall -Wextra -Werror
COMPILERS ?= gcc clang

# $(call listed,KEYS) prints the list in pyproject.toml under those keys, an entry to a line.
listed = $(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))$(foreach key,$(1),['$(key)']), sep='\n')"

.PHONY: demo test lint bench warnings $(VARIANTS) test-oldest test-wheel clean
.DELETE_ON_ERROR:

demo: $(VENV)/core $(VENV)/extra-bench
	$(BIN)/python -m bench.demo

test: $(TESTABLE)
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/core $(VENV)/extra-lint $(VENV)/extra-bench
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/core $(VENV)/extra-bench $(VENV)/extra-peers
	$(BIN)/python -m bench $(ARGS)

# These are whole builds, since some warnings come from the optimiser.
warnings: $(VENV)/extra-test
	for compiler in $(COMPILERS); do \
		CC=$$compiler CFLAGS="$(STRICT)" $(BIN)/python setup.py -q build_ext --force \
			--build-lib build/$@ --build-temp build/$@ || exit; \
	done

# A variant tests another build of the core, in a copy of the checkout. It sets these:
FLAGS =
BUILD_WITH =
TEST_WITH =
TEST_PYTHON = $(BIN)/python
TEST_OPTIONS = --ignore tests/test_packaging.py

$(VARIANTS): $(TESTABLE)
	rm -rf build/$@ && mkdir -p build/$@
	tar -c --exclude '*.so' --exclude __pycache__ $(filter-out build,$(wildcard *)) | tar -x -C build/$@
	cd build/$@ && CFLAGS="$(CFLAGS) $(FLAGS)" $(BUILD_WITH) $(BIN)/python setup.py -q build_ext -i
	cd build/$@ && PYTHONPATH=$$PWD $(TEST_WITH) $(TEST_PYTHON) -m pytest $(TEST_OPTIONS) $(ARGS)

test-avx512: FLAGS = -DBC_EMULATE_AVX512 -Wno-psabi
test-avx512: TEST_WITH = BOOSTCORE_ISA=avx512

# Python is built without sanitizers, so their libraries must be loaded ahead of it. They hook C++
# exceptions only if that library is loaded too.
preload = LD_PRELOAD="$$(gcc -print-file-name=lib$(1).so) $$(gcc -print-file-name=libstdc++.so)"
SANITIZED := test-asan test-ubsan test-tsan
$(SANITIZED): BUILD_WITH = CC=gcc
# A report ends the process, and would be lost if pytest captured the file descriptors.
$(SANITIZED): TEST_OPTIONS += --capture=sys

# Python never frees all its memory, so tests/harden/test_memory.py looks for leaks instead.
test-asan: FLAGS = -g1 -fsanitize=address
test-asan: TEST_WITH = $(call preload,asan) ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1

test-ubsan: FLAGS = -g1 -fsanitize=undefined,float-cast-overflow
test-ubsan: TEST_WITH = UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

# This one slows the core so much that only the tests about threads run. The allocator in polars
# would crash it, by starting a thread unseen and by holding more locks than it can follow.
test-tsan: FLAGS = -g1 -fsanitize=thread
# It also delays signals, so the test that stalls a thread with one would hang.
# And it ends a forked child that starts threads ("dup thread with used id").
test-tsan: TEST_OPTIONS += -k "(thread or same_bits or test_processes) and not forked" --ignore tests/harden/test_stalls.py
test-tsan: TEST_WITH = $(call preload,tsan) _RJEM_MALLOC_CONF=background_thread:false \
	TSAN_OPTIONS="halt_on_error=1 die_after_fork=0 detect_deadlocks=0 \
	ignore_noninstrumented_modules=1 allocator_may_return_null=1"

# Debian's Python for 64-bit Arm runs under QEMU, and repeats fits that this processor recorded.
ARM := $(abspath build/arm64)
test-neon: $(ARM)/python build/recording.pickle
test-neon: FLAGS = $(STRICT) -I$(ARM)/usr/include/python3.11 -idirafter $(ARM)/usr/include
test-neon: BUILD_WITH = CC=aarch64-linux-gnu-gcc SETUPTOOLS_EXT_SUFFIX=.so
test-neon: TEST_WITH = BOOSTCORE_ISA=neon BOOSTCORE_TEST_RECORDING=$(abspath build/recording.pickle)
test-neon: TEST_PYTHON = $(ARM)/python
test-neon: TEST_OPTIONS = -o testpaths=tests/core

.PHONY: build/recording.pickle
build/recording.pickle: $(TESTABLE)
	mkdir -p build && $(BIN)/python -m tests.core.recording $@

$(ARM)/python: | $(BIN)/python
	rm -rf $(ARM) && mkdir -p build
	mmdebstrap --variant=extract --architectures=arm64 --include=python3,libpython3-dev,libstdc++6 bookworm $(ARM)
	$(INSTALL) --target $(ARM)/usr/lib/python3/dist-packages --only-binary :all: --python-version 3.11 \
		--platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
		$$($(call listed,project dependencies)) cffi pytest scipy
	printf '#!/bin/sh\nPYTHONHOME=$(ARM)/usr exec qemu-aarch64 -L $(ARM) -0 $@ $(ARM)/usr/bin/python3 "$$@"\n' > $@
	chmod +x $@

test-oldest: | $(BIN)/python
	mkdir -p build && $(call listed,project dependencies) | sed 's/>=/==/' > build/oldest.txt
	PIP_CONSTRAINT=$(abspath build/oldest.txt) $(MAKE) test VENV=$(VENV)-oldest PYTHON=python3.11

# What cibuildwheel does for Linux, without its container: the wheel needs this machine's glibc.
test-wheel: $(VENV)/extra-wheel
	rm -rf build/$@ dist
	$(BIN)/python -m build --outdir build/$@
	PATH="$(BIN):$$PATH" auditwheel repair --wheel-dir dist build/$@/*.whl
	$(BIN)/python -m venv build/$@/venv
	build/$@/venv/bin/pip install --quiet dist/*.whl $$($(call listed,tool cibuildwheel test-requires))
	cp -R $$($(call listed,tool cibuildwheel test-sources)) build/$@
	command=$$($(call listed,tool cibuildwheel test-command)) \
		&& cd build/$@ && PATH="$$PWD/venv/bin:$$PATH" sh -ec "$$command"

clean:
	rm -rf $(VENV) $(VENV)-oldest build dist bench-results *.egg-info boostcore/_core/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml $(CORE) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

# Installs an extra's packages alone, since naming the project would build the core again.
$(VENV)/extra-%: pyproject.toml | $(BIN)/python
	$(call listed,project optional-dependencies $*) > $@.txt
	$(INSTALL) --requirement $@.txt
	touch $@
