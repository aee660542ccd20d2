"""Any two options on an awkward table give a clear refusal, or a model that keeps its promises."""

import math

from tests.harden import draws
from tests.harden.guarantees import try_draw


def test_a_spread_of_draws(tmp_path):
    outcomes = [try_draw(number, tmp_path) for number in range(150)]
    assert outcomes.count("sound") > 2 * outcomes.count("refused")


def test_a_run_of_draws_has_every_pair():
    assert math.gcd(draws.STRIDE, len(draws.PAIRS)) == 1
