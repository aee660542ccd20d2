"""The tables of `bench.interfaces` in every form of input. Nothing was tuned on their shapes."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from bench.engines import Job
from bench.peer_script import LEVELS, TARGET, as_numbers
from boostcore._types import Array
from datasets import generators

Shape = tuple[int, int, int]  # rows, numeric columns and seed
SHAPES = {"small": (7_000, 15, 4201), "large": (330_000, 21, 4202)}
CATEGORY_LEVELS, MISSING_SHARE = (5, 17, len(LEVELS)), 0.07
SPARSE_COLUMNS, SPARSE_ENTRIES = 1100, 13
ROUNDS, LEAVES = 100, 31


@dataclass(frozen=True)
class Sample:
    """Two classes from skewed numbers, of which every fifth column has gaps, and text columns."""

    shape: Shape
    threads: int
    folder: Path

    @functools.cached_property
    def table(self) -> pa.Table:
        rows, count, seed = self.shape
        (numbers, target), rng = generators.skewed(rows, count, seed), np.random.default_rng(seed)
        columns = {
            f"number_{index}": pa.array(
                own, mask=rng.random(rows) < MISSING_SHARE * (not index % 5)
            )
            for index, own in enumerate(numbers.T)
        }
        for levels in CATEGORY_LEVELS:
            codes = rng.integers(levels, size=rows)
            target = np.where(rng.random(rows) < 0.1, rng.random(levels)[codes] < 0.5, target)
            columns[f"text_{levels}"] = pa.array(LEVELS).take(codes)
        return pa.table(columns | {TARGET: target.astype(np.int8)})

    @functools.cached_property
    def job(self) -> Job:
        """With a float32 array, which peers read fastest."""
        numbers, target = as_numbers(self.table)
        categories = list(range(self.shape[1], numbers.shape[1]))
        return self._job(np.ascontiguousarray(numbers), target, categories)

    @functools.cached_property
    def sparse_job(self) -> Job:
        from scipy import sparse

        rows, _, seed = self.shape
        rng, entries = np.random.default_rng(seed), rows * SPARSE_ENTRIES
        places = np.arange(entries) // SPARSE_ENTRIES, rng.random(entries) ** 2 * SPARSE_COLUMNS
        matrix = sparse.csr_matrix(
            (rng.exponential(size=entries).astype(np.float32), (places[0], places[1].astype(int))),
            (rows, SPARSE_COLUMNS),
        )
        signal = matrix @ rng.standard_normal(SPARSE_COLUMNS) + rng.logistic(size=rows)
        return self._job(matrix, (signal > 0).astype(np.float64), [])

    def _job(self, features: Any, target: Array, categories: list[int]) -> Job:
        return Job(features, target, categories, "binary", 2, LEAVES, ROUNDS, self.threads)

    @functools.cached_property
    def frames(self) -> dict[str, Any]:
        import polars

        table = self.table
        return {"Arrow": table, "pandas": table.to_pandas(), "polars": polars.from_arrow(table)}

    @functools.cached_property
    def files(self) -> dict[str, str]:
        paths = {kind: str(self.folder / f"table.{kind.lower()}") for kind in ("Parquet", "CSV")}
        pyarrow.parquet.write_table(self.table, paths["Parquet"])
        pyarrow.csv.write_csv(self.table, paths["CSV"])
        return paths
