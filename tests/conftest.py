import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import boostcore as bc
from boostcore._core import _native

pytest.register_assert_rewrite("tests.tables")

from tests.tables import OBJECTIVES  # noqa: E402


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(params=OBJECTIVES)
def objective(request):
    return request.param


@pytest.fixture
def use_instruction_set():
    """A function that switches the kernels until the test ends."""
    before = bc.build_info()["isa"]
    yield _native.use_kernels
    _native.use_kernels(before)


@pytest.fixture
def run_python(checkout):
    """Runs code in a new interpreter, which must end well, and gives what it printed."""

    def run(code, *arguments, **environment):
        finished = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
            cwd=checkout,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert finished.returncode == 0, finished.stderr
        return finished.stdout.strip()

    return run
