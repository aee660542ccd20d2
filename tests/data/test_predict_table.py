import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import boostcore as bc


def test_kept_columns_come_first_and_unchanged(shop, shop_model):
    table = shop.append_column("tags", pa.array([[i] for i in range(len(shop))]))
    result = shop_model.predict_table(table, ["tags", "city", "day"], n_estimators=3)
    assert result.column_names == ["tags", "city", "day", "prediction"]
    assert result.drop_columns("prediction") == table.select(["tags", "city", "day"])
    assert_array_equal(result["prediction"], shop_model.predict(shop, n_estimators=3))


def test_kept_columns_of_frames(shop, shop_model):
    coded = pl.from_arrow(shop).with_columns(pl.col("city").cast(pl.Categorical))
    for frame in (shop.to_pandas(), coded):
        result = shop_model.predict_table(frame, ["city", "stock"])
        assert result.drop_columns("prediction").to_pydict() == shop.select([2, 1]).to_pydict()


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["no", "yes"], ["prediction"]),
        ([False, True], ["prediction"]),
        (["a", "b", "c"], ["prediction_a", "prediction_b", "prediction_c"]),
    ],
)
def test_classes(labels, names, shop, quick_fit):
    model = quick_fit(shop, np.array(labels)[shop["stock"].to_numpy() % len(labels)])
    result = model.predict_table(shop)
    assert result.column_names == [*names, "predicted_class"]
    assert_array_equal(np.squeeze([result[name] for name in names]).T, model.predict(shop))
    assert result["predicted_class"].to_pylist() == model.predict_class(shop).tolist()
    assert model.predict_table(shop[:0]).schema == result.schema


def test_bad_names_to_keep(shop, shop_model):
    with pytest.raises(bc.DataError, match="no column 'id', which keep= names"):
        shop_model.predict_table(shop, ["id"])
    with pytest.raises(bc.DataError, match="the predictions use"):
        shop_model.predict_table(shop.rename_columns({"sold": "prediction"}), ["prediction"])
