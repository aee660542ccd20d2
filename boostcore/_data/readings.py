"""The two ways in which a model from LightGBM alters a column's values before it tests them."""

from typing import Literal

import numpy as np

from boostcore._data.columns import Column, as_numpy

Reading = Literal["plain", "zero is missing", "truncated"]

# LightGBM takes any number up to this size for zero. It is 1e-35 as a float32.
NEAR_ZERO = 1.0000000180025095e-35


def read_as(reading: Reading, column: Column) -> Column:
    if reading == "plain":
        return column
    numbers = as_numpy(column).astype(np.float64, copy=False)
    if reading == "truncated":
        return np.trunc(numbers)
    return np.where(np.abs(numbers) <= NEAR_ZERO, np.nan, numbers)
