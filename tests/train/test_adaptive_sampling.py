import numpy as np
import pytest

import boostcore as bc
from boostcore._train import sampling
from datasets import generators


@pytest.fixture
def shares(monkeypatch):
    seen, setting = [], sampling.AdaptiveSampler.setting
    monkeypatch.setattr(
        sampling.AdaptiveSampler,
        "setting",
        lambda self: seen.append(setting(self)[1]) or setting(self),
    )
    return seen


def compare(features, target, **parameters):
    """The default's best held-out loss over that of all rows."""
    train = bc.Dataset(features[40_000:], target[40_000:])
    valid = bc.Dataset(features[:40_000], target[:40_000], reference=train)
    fits = (
        bc.Booster(sampling=own, **parameters).fit(train, valid=valid) for own in ("auto", "none")
    )
    sampled, whole = (min(*model.history_.values()) for model in fits)
    return sampled / whole


def test_a_noisy_table_gets_a_small_share_at_little_cost(shares):
    assert compare(*generators.dense(300_000, 8), n_estimators=30) < 1.005
    assert np.mean(shares) < 0.3


def test_a_table_with_no_noise_soon_gets_all_rows_and_keeps_them(shares):
    features = np.random.default_rng(0).random((200_000, 4))
    target = np.sin(6 * features[:, 0] * features[:, 1]) + features[:, 2] ** 2
    assert compare(features, target, n_estimators=120, learning_rate=0.3) < 1.03
    assert shares[0] < 1
    assert set(shares[shares.index(1) :]) == {1}
    assert shares.index(1) < 40


def test_a_small_table_is_not_sampled_and_the_choice_can_be_passed_back():
    assert bc.Booster(n_estimators=1).fit(*generators.dense(5000)).params_["sampling"] == "none"
    data = generators.dense(100_000, 4)
    model = bc.Booster(n_estimators=6).fit(*data)
    assert model.params_["sampling"] == "mvs"
    assert bc.Booster(**model.params_).fit(*data).trees().equals(model.trees())
