"""What a peer's user writes in place of the `boostcore` command. It imports only what it needs."""

import importlib
import json
import sys
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LEVELS = [f"level_{number}" for number in range(40)]
TARGET = "target"


def read(path: str) -> pa.Table:
    kind = "csv" if path.endswith(".csv") else "parquet"
    module = importlib.import_module(f"pyarrow.{kind}")
    return module.read_csv(path) if kind == "csv" else module.ParquetFile(path).read()


def as_numbers(table: pa.Table) -> tuple[Any, Any]:
    """The features as float32, with text as codes; and the target."""
    features = table.drop_columns(TARGET)
    numbers = np.empty(features.shape, np.float32, order="F")
    for index, column in enumerate(features.columns):
        is_text = pa.types.is_string(column.type)
        numbers[:, index] = pc.index_in(column, pa.array(LEVELS)) if is_text else column
    return numbers, np.asarray(table[TARGET], np.float64)


def main(library: str, command: str, model_path: str, data: str, settings: str) -> None:
    """`settings` has the library's parameters, the rounds and the columns' types, as JSON."""
    peer, (parameters, rounds, types) = importlib.import_module(library), json.loads(settings)
    if command == "inspect":
        print(peer.Booster(model_file=model_path).get_score(importance_type="total_gain"))
        return
    numbers, target = as_numbers(read(data))
    rows = peer.DMatrix(numbers, label=target, **types)
    if command == "train":
        peer.train(parameters, rows, rounds).save_model(model_path)
        return
    chances = peer.Booster(model_file=model_path).predict(rows)
    if command == "evaluate":
        print(-np.mean(np.log(np.where(target, chances, 1 - chances))))
    else:
        writer = importlib.import_module("pyarrow.parquet")
        writer.write_table(pa.table({"prediction": chances}), f"{model_path}.parquet")


if __name__ == "__main__":
    main(*sys.argv[1:])
