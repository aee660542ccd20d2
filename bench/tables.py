"""The benchmark tables by name, and a user's own."""

import gzip
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.problem import Problem
from boostcore._data.roles import read_roles
from boostcore._data.schema import choose_schema
from boostcore._data.sources import open_source
from boostcore._train.defaults import choose_objective
from datasets import FLIGHTS, generators

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist

# Each is a Parquet file with a `target` column, in the folder given by --tables-dir.
REAL_TABLES = {
    "adult": "binary",
    "amazon_access": "binary",
    "ames": "squared_error",
    "bank_marketing": "binary",
    "beijing_pm25": "squared_error",
    "california_housing": "squared_error",
    "kddcup99": "multiclass",
    "letter": "multiclass",
    "sepsis": "binary",
}


def from_file(
    path: str | Path, target: str, objective: str = "auto", ignore: Sequence[str] = ()
) -> Problem:
    source = open_source(path)
    labels = read_roles(source, path, {"target": target}).target
    names = choose_schema(source, [target], None, ignore, ()).names
    objective = choose_objective(labels) if objective == "auto" else objective
    classes = None if objective == "squared_error" else labels.classes()
    if classes is not None:
        objective = "binary" if len(classes) == 2 else "multiclass"
    table = pa.table(source.read(names), names=names)
    return Problem(Path(path).stem, objective, table, labels.encoded(classes))


def generated(
    generator: Callable[..., Any], objective: str, rows: int, leaves: int = 31, **shape: int
) -> Problem:
    """`rows` to train on, and enough others for a steady held-out loss."""
    features, target = generator(rows + min(max(rows // 4, 20_000), 250_000), **shape)
    return Problem("", objective, features, target.astype(np.float64), rows, leaves)


def _flights_one_hot() -> Problem:
    from scipy import sparse

    problem, categories = from_file(FLIGHTS, "target").as_numbers()
    blocks = [sparse.csr_matrix(np.delete(problem.features, categories, axis=1))]
    for codes in problem.features.T[categories]:
        rows = np.flatnonzero(~np.isnan(codes))
        entries = np.ones(len(rows), np.float32), (rows, codes[rows].astype(int))
        blocks.append(sparse.csr_matrix(entries, (len(codes), int(np.nanmax(codes)) + 1)))
    return replace(problem, features=sparse.hstack(blocks, format="csr"))


def _newsgroups(path: Path) -> Problem:
    from scipy import sparse

    table = pq.read_table(path)
    indices, values = (table[name].combine_chunks() for name in ("indices", "values"))
    parts = (
        values.values.to_numpy().astype(np.float32),
        indices.values.to_numpy(),
        indices.offsets.to_numpy(),
    )
    target = np.unique(table["target"].to_pylist(), return_inverse=True)[1]
    return Problem("", "multiclass", sparse.csr_matrix(parts), target.astype(np.float64))


def _fashion_mnist() -> Problem:
    def read(kind: str, header_bytes: int) -> Any:
        files = (FASHION_MNIST / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
        content = b"".join(gzip.decompress(file.read_bytes())[header_bytes:] for file in files)
        return np.frombuffer(content, np.uint8)

    pixels = read("images-idx3", 16).reshape(-1, 784).astype(np.float32)
    return Problem("", "multiclass", pixels, read("labels-idx1", 8).astype(np.float64), 60_000)


BUILT_IN: dict[str, Callable[[], Problem]] = {
    "dense_1m": partial(generated, generators.dense, "binary", 1_000_000),
    "dense_1m_255": partial(generated, generators.dense, "binary", 1_000_000, 255),
    "dense_5m": partial(generated, generators.dense, "binary", 5_000_000),
    "skewed_1m": partial(generated, generators.skewed, "binary", 1_000_000),
    "wide": partial(generated, generators.wide, "binary", 20_000),
    "many_classes": partial(generated, generators.many_classes, "multiclass", 20_000),
    "imbalanced": partial(generated, generators.imbalanced, "binary", 500_000),
    "mostly_missing": partial(generated, generators.mostly_missing, "binary", 300_000),
    "many_levels": partial(generated, generators.many_levels, "squared_error", 500_000),
    "small_1k": partial(generated, generators.small, "squared_error", 1_000),
    "small_10k": partial(generated, generators.small, "squared_error", 10_000),
    "flights": partial(from_file, FLIGHTS, "target"),
    "flights_one_hot": _flights_one_hot,
    "fashion_mnist": _fashion_mnist,
}
NAMES = [*BUILT_IN, *REAL_TABLES, "newsgroups_sparse"]


def load(name: str, folder: Path) -> Problem:
    """Raises FileNotFoundError for a table that is not on this machine."""
    if name in BUILT_IN:
        return replace(BUILT_IN[name](), name=name)
    path = (folder / f"{name}.parquet").resolve(strict=True)
    if name == "newsgroups_sparse":
        return replace(_newsgroups(path), name=name)
    problem = from_file(path, "target", REAL_TABLES[name])
    if name == "sepsis":  # a patient's rows are adjacent, and must not be on both sides
        return replace(problem, training_rows=int(0.8 * len(problem.target)))
    return problem
