"""The compiled core, and the choice of instruction set and threads to run it on."""

from boostcore._core._native import (
    MAX_BINS,
    MAX_ROWS,
    MAX_THREADS,
    NODE,
    READABLE_TYPES,
    Binner,
    Derivatives,
    Layout,
    Learner,
    Matrix,
    Pool,
    Router,
    Values,
    derive_seed,
    exact_sum,
    find_edges,
    gather_rows,
    logarithms,
    probabilities,
    random_keys,
    spread_rows,
)
from boostcore._core.machine import build_info, choose_instruction_set, thread_count

choose_instruction_set()

__all__ = [
    "MAX_BINS",
    "MAX_ROWS",
    "MAX_THREADS",
    "NODE",
    "READABLE_TYPES",
    "Binner",
    "Derivatives",
    "Layout",
    "Learner",
    "Matrix",
    "Pool",
    "Router",
    "Values",
    "build_info",
    "derive_seed",
    "exact_sum",
    "find_edges",
    "gather_rows",
    "logarithms",
    "probabilities",
    "random_keys",
    "spread_rows",
    "thread_count",
]
