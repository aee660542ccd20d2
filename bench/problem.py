"""A table with its task, its splits, and the forms in which engines take it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostcore._data.columns import as_codes, as_numpy, kind_of
from boostcore._types import Array


@dataclass(frozen=True)
class Problem:
    name: str
    objective: str
    features: Any  # a pyarrow Table, a 2-D array or a SciPy sparse matrix
    target: Array  # classes are numbered from 0
    training_rows: int | None = None  # the first so many; None for a random 80%
    leaves: int = 31

    @property
    def class_count(self) -> int:
        return int(self.target.max()) + 1 if self.objective in ("binary", "multiclass") else 0

    def split(self, seed: int) -> tuple[Any, Any]:
        """The training and held-out rows."""
        if self.training_rows:
            return slice(self.training_rows), slice(self.training_rows, None)
        order = np.random.default_rng(seed).permutation(len(self.target))
        return order[: int(0.8 * len(order))], order[int(0.8 * len(order)) :]

    def rows(self, rows: Any) -> Any:
        if isinstance(self.features, pa.Table) and not isinstance(rows, slice):
            return self.features.take(rows).combine_chunks()
        return self.features[rows]

    def as_numbers(self) -> tuple["Problem", list[int]]:
        """With a float32 array for a table, which peers read fastest; and its category columns."""
        if not isinstance(self.features, pa.Table):
            return self, []
        array = np.empty(self.features.shape, np.float32)
        categories = []
        for index, column in enumerate(self.features.columns):
            if pa.types.is_dictionary(column.type) or kind_of(column.type) == "text":
                categories.append(index)
                codes = as_codes(column)
                values = codes.dictionary.take(codes.indices)
                column = pc.index_in(values, pc.unique(values).drop_null())
            array[:, index] = as_numpy(column)
        return replace(self, features=array), categories

    def loss(self, rows: Any, predictions: Array) -> float:
        """RMSE or log loss, worked out here so that every engine is judged by the same code."""
        target, predictions = self.target[rows], np.asarray(predictions, np.float64)
        if not self.class_count:
            return float(np.sqrt(np.mean((predictions - target) ** 2)))
        if predictions.ndim == 1:
            predictions = np.column_stack([1 - predictions, predictions])
        chances = predictions[np.arange(len(target)), target.astype(int)]
        return float(-np.mean(np.log(np.maximum(chances, 1e-15))))

    def constant_loss(self) -> float:
        """The loss of a model that has learned nothing."""
        if not self.class_count:
            return float(self.target.std())
        shares = np.unique(self.target, return_counts=True)[1] / len(self.target)
        return float(-shares @ np.log(shares))
