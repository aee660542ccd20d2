import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc

ROWS = 600


@pytest.fixture(scope="session")
def shop():
    """Numbers, text and dates, with nulls. Every feature moves `sold`."""
    rng = np.random.default_rng(0)
    price, stock = rng.uniform(1, 50, ROWS).round(2), rng.integers(0, 9, ROWS)
    city = rng.choice(["München", "Oslo", "Paris", "東京"], ROWS)
    days = rng.integers(0, 200, ROWS)
    sold = price / 10 + stock / 2 + 3 * (city == "München") - 2 * (city == "Oslo") + 2 * (days > 99)
    return pa.table(
        {
            "price": pa.array(price, mask=rng.random(ROWS) < 0.1),
            "stock": stock,
            "city": pa.array(city, mask=rng.random(ROWS) < 0.1),
            "day": np.datetime64("2024-01-01") + days.astype("m8[D]"),
            "sold": sold.round(3),
        }
    )


@pytest.fixture(scope="session")
def quick_fit():
    def fit(data, target="sold", **columns):
        model = bc.Booster(n_estimators=8, learning_rate=0.5, min_child_samples=2)
        return model.fit(data, target, **columns)

    return fit


@pytest.fixture(scope="session")
def shop_model(shop, quick_fit):
    return quick_fit(shop)


@pytest.fixture(scope="session")
def assert_as_shop(shop, shop_model, quick_fit):
    """Checks that what `make` gives trains and scores exactly as the plain table does."""
    expected = shop_model.predict(shop)

    def check(make):
        np.testing.assert_array_equal(quick_fit(make()).predict(shop), expected)
        np.testing.assert_array_equal(shop_model.predict(make()), expected)
        np.testing.assert_array_equal(shop_model.predict_table(make())["prediction"], expected)
        assert shop_model.evaluate(make()) == shop_model.evaluate(shop)

    return check


@pytest.fixture
def small_batches(monkeypatch):
    """Streams in batches of 1,024 rows."""
    monkeypatch.setattr("boostcore._data.sources.base.BATCH_CELLS", 1)
