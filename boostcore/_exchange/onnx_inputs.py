"""An ONNX model's inputs, and the matrix that its trees read: a column for each table."""

import numpy as np
import pyarrow as pa

from boostcore._data.bins import is_levels
from boostcore._data.columns import as_numpy, as_objects
from boostcore._data.readings import NEAR_ZERO
from boostcore._exchange.names import distinct_names
from boostcore._exchange.onnx_graph import Graph
from boostcore._model.model import Model
from boostcore._model.trees import Table

ROWS = "rows"
MATRIX, OFFSET, PREDICTION, RAW_SCORE = "input", "offset", "prediction", "raw_score"
LARGEST_EXACT = 1 << 53


def input_names(model: Model) -> list[str]:
    names = model.schema.names
    wanted = [name.encode(errors="replace").decode().replace("\0", "_") for name in names]
    return distinct_names(names, wanted, [PREDICTION, RAW_SCORE, *[OFFSET] * model.has_offset])


def _input_types(model: Model) -> list[type]:
    types: list[type] = [object if f.kind == "text" else np.float64 for f in model.schema.features]
    for table in model.trees.tables:
        if is_levels(table.values) and table.values.type == pa.int64():
            levels = as_numpy(table.values)
            if ((levels > LARGEST_EXACT) | (levels < -LARGEST_EXACT)).any():
                types[table.feature] = np.int64
    return types


def _table_column(graph: Graph, table: Table, column: str, dtype: type) -> str:
    """Numbers, with NaN for missing ones; or the bins of levels."""
    if table.reading == "zero is missing":
        is_zero = graph.apply("LessOrEqual", graph.apply("Abs", column), NEAR_ZERO)
        return graph.apply("Where", is_zero, np.nan, column)
    if table.reading == "truncated":
        # Its levels are never negative, and from -1 to 1 all numbers are 0.
        is_zero = graph.apply("Less", graph.apply("Abs", column), 1.0)
        column = graph.apply("Where", is_zero, 0.0, graph.apply("Floor", column))
    if not is_levels(table.values):
        return column
    if not len(table.values):
        bins = graph.apply("Expand", 0, graph.apply("Shape", column))
    else:
        keys = as_objects(table.values) if dtype is object else as_numpy(table.values).astype(dtype)
        bins = graph.apply(
            "LabelEncoder",
            column,
            keys_tensor=keys,
            values_tensor=np.arange(1, len(keys) + 1),
            default_tensor=np.array([0]),
        )
    bins = graph.apply("CastLike", bins, 0.0)
    return (
        graph.apply("Where", graph.apply("Equal", bins, 0.0), np.nan, bins)
        if table.ranked
        else bins
    )


def add_inputs(graph: Graph, model: Model) -> tuple[str, list[int]]:
    """The matrix that the trees read, and each table's column in it."""
    schema, tables, types = model.schema, model.trees.tables, _input_types(model)
    if schema.array_width and set(types) == {np.float64}:
        matrix = graph.input(MATRIX, np.float64, [ROWS, schema.array_width])
        places = schema.array_positions
        if not any(is_levels(table.values) or table.reading != "plain" for table in tables):
            return matrix, [places[table.feature] for table in tables]
        columns = [graph.apply("Gather", matrix, [places[t.feature]], axis=1) for t in tables]
    else:
        names = input_names(model)
        # A column with no values in training has no type to ask for.
        typed = [i for i, feature in enumerate(schema.features) if feature.kind != "empty"] or [0]
        for index in typed:
            graph.input(names[index], types[index], [ROWS])
        if not tables:  # the trees still need to know how many rows there are
            shape = graph.apply("Shape", graph.apply("Unsqueeze", names[typed[0]], [1]))
            return graph.apply("Expand", 0.0, shape), []
        columns = [graph.apply("Unsqueeze", names[table.feature], [1]) for table in tables]
    parts = [
        _table_column(graph, table, column, types[table.feature])
        for table, column in zip(tables, columns, strict=True)
    ]
    return graph.apply("Concat", *parts, axis=1), list(range(len(tables)))
