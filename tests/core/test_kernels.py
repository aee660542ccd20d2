"""Every kernel on every target passes its check, at random lengths and offsets."""

import importlib
import pkgutil

import numpy as np
import pytest

import boostcore as bc
from tests.core import checks
from tests.core.checks.common import BLOCK
from tests.core.kernels import KERNEL_NAMES, Kernels

CHECKS = {
    name.removeprefix("check_"): check
    for module in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}.")
    for name, check in vars(importlib.import_module(module.name)).items()
    if name.startswith("check_")
}


def test_kernels_and_checks_pair_up():
    assert set(CHECKS) == set(KERNEL_NAMES)


@pytest.mark.parametrize("target", bc.build_info()["supported_isas"])
@pytest.mark.parametrize("name", CHECKS)
def test_kernel(name, target):
    rng = np.random.default_rng(0)
    for count in [1, 2, 7, 8, 9, 63, 64, 65, BLOCK, *rng.integers(1, BLOCK, 55).tolist()]:
        kernels = Kernels(target, rng)
        CHECKS[name](kernels, rng, count)
        assert name in kernels.called
