"""Whole fits, predictions and SHAP values have the same bits on every instruction set.

They are compared with the file that BOOSTCORE_TEST_RECORDING names, which another processor wrote,
or else with the portable kernels.
"""

import os
import pickle
from pathlib import Path

import pytest

import boostcore as bc
from tests.core import recording


@pytest.mark.parametrize("case", recording.CASES)
def test_every_instruction_set_repeats_the_recording(use_instruction_set, case):
    if path := os.environ.get("BOOSTCORE_TEST_RECORDING"):
        inputs, expected = pickle.loads(Path(path).read_bytes())[case]
    else:
        use_instruction_set("portable")
        inputs, expected = recording.record(case)
    for target in bc.build_info()["supported_isas"]:
        use_instruction_set(target)
        found = recording.results_of(case, *inputs)
        assert [name for name in expected if found[name] != expected[name]] == [], target
