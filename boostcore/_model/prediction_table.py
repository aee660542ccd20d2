"""Predictions as named columns beside kept ones, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from boostcore._data.buffers import text_array, to_arrow
from boostcore._data.columns import value_type
from boostcore._data.sources import Source
from boostcore._data.sources.base import Part
from boostcore._loss.metrics import likeliest_class
from boostcore._model.model import Model
from boostcore._types import Array, Floats
from boostcore._wording import some
from boostcore.errors import DataError


def _labels(classes: Array) -> pa.Array:
    if classes.dtype != object:
        return to_arrow(classes)
    labels = classes.tolist()
    return text_array(labels).cast(pa.string()) if isinstance(labels[0], str) else pa.array(labels)


def prediction_columns(model: Model, predictions: Floats) -> dict[str, pa.Array]:
    """What `predict` gives, with a name for each column; and for classes the likeliest one."""
    if predictions.ndim == 1:
        columns = {"prediction": to_arrow(predictions)}
    else:
        columns = {
            f"prediction_{label}": to_arrow(values)
            for label, values in zip(model.output_labels, predictions.T, strict=True)
        }
    if model.classes is not None:
        columns["predicted_class"] = _labels(model.classes).take(
            to_arrow(likeliest_class(predictions))
        )
    return columns


def _kept_columns(part: Source, keep: Sequence[str]) -> dict[str, pa.Array]:
    """Dictionaries are decoded, since each batch and file may have its own."""
    columns = {}
    for name, column in zip(keep, part.read(keep), strict=True):
        if isinstance(column, np.ndarray):
            column = pa.array(column.astype(column.dtype.newbyteorder("=")))
        columns[name] = _decoded(column) if pa.types.is_dictionary(column.type) else column
    return columns


def _decoded(column: pa.Array) -> pa.Array:
    if value_type(column.type) == pa.string_view():  # Arrow cannot look up views
        column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    return column.cast(value_type(column.type))


def prediction_tables(
    model: Model,
    source: Source,
    keep: Sequence[str],
    also_read: Sequence[str],
    predict: Callable[[Source, int], Floats],
) -> Iterator[pa.Table]:
    """At least one table, and all with the same schema. `predict` is told a part's first row."""
    source.require_readable(keep)
    others = [name for name in (*keep, *also_read) if name in source.types]
    names = list(dict.fromkeys([*model.predictor.needed(source)[1], *others]))

    def table(part: Source, first_row: int) -> pa.Table:
        predicted = prediction_columns(model, predict(part, first_row))
        if clashes := [name for name in keep if name in predicted]:
            raise DataError(f"keep= names {some(clashes)}, which the predictions use. Rename it.")
        return pa.table(_kept_columns(part, keep) | predicted)

    done = None
    for part in source.parts(names):
        yield table(part, done or 0)
        done = (done or 0) + part.row_count
    if done is None:
        yield table(Part(source, 0, {name: pa.nulls(0, source.types[name]) for name in names}), 0)
