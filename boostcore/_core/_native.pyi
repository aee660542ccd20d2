from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boostcore._types import Array, Floats

MAX_ROWS: int
MAX_BINS: int
MAX_THREADS: int
MOST_SORTED_LEVELS: int
ORDERS: dict[str, int]
NODE: np.dtype[np.void]
READABLE_TYPES: frozenset[np.dtype[Any]]

class Pool:
    """Threads that end with this object. One thread at a time may use it."""

    def __init__(self, threads: int) -> None: ...
    @property
    def threads(self) -> int: ...

def kernel_tables() -> dict[str, int]:
    """The address of each kernel table that this processor can run, slowest first."""

def use_kernels(name: str) -> None: ...
def kernels_in_use() -> str: ...

class Peers:
    """A bc_team. `merge` takes an array and a NumPy ufunc; a stretch is (end_row, shift)."""

    def __init__(
        self, merge: Callable[..., Any], table_rows: int, stretches: Sequence[tuple[int, int]]
    ) -> None: ...

def exact_sum(values: Floats, weights: Floats | None = None, peers: Peers | None = None) -> float:
    """The weighted sum, with the same bits in any order."""

def logarithms(values: Floats) -> Floats: ...
def exponentials(values: Floats) -> Floats: ...
def location(
    values: Floats,
    weights: Floats | None,
    quantile: float,
    huber_delta: float = 0,
    peers: Peers | None = None,
) -> float:
    """A quantile, plus the mean deviation from it within `huber_delta`. Weights average about 1."""

def probabilities(scores: Floats, pool: Pool) -> Floats:
    """Outputs x rows to rows x outputs, by a sigmoid for one output and else a softmax."""

def derive_seed(seed: int, counter: int) -> int: ...
def random_keys(seed: int, count: int, first: int = 0) -> NDArray[np.uint64]:
    """Distinct random integers; each depends only on the seed and its position."""

def fingerprint(words: Array, rows: NDArray[np.int64]) -> int:
    """A hash of unsigned integers and their rows. Those of parts add up, modulo 2**64."""

def spread_rows(seed: int, wanted: int, row_count: int) -> NDArray[np.int64]:
    """One row from each of `wanted` equal stretches, or every row if there are no more."""

def fill_derivatives(
    loss: str,
    scores: Floats,
    targets: Floats,
    weights: Floats | None,
    gradients: NDArray[np.float32],
    hessians: NDArray[np.float32],
    pool: Pool,
    gradient_unit: float = 1,
    parameter: float = 0,
    log_target_unit: float = 0,
) -> None:
    """Scores, gradients and hessians are outputs x rows; the rest is as in bc_loss_rows."""

class Queries:
    """Rows by query, in order of the queries' numbers. One thread at a time may use it."""

    def __init__(self, numbers: Array, gains: Floats, table_rows: Array) -> None: ...
    def discounted_gains(self, scores: Floats, cut: int, pool: Pool) -> Floats: ...
    def fill_derivatives(
        self,
        scores: Floats,
        weights: Floats | None,
        best_gains: Floats,
        cut: int,
        gradients: NDArray[np.float32],
        hessians: NDArray[np.float32],
        pool: Pool,
    ) -> None: ...

class Values:
    """A view of one column: numbers, or codes with the bin of each, and Arrow's null bitmap."""

    def __init__(
        self,
        numbers: Array,
        validity: NDArray[np.uint8] | None = None,
        first_bit: int = 0,
        code_bins: NDArray[np.uint16] | None = None,
    ) -> None: ...

def gather_rows(
    columns: list[Values], row_count: int, rows: NDArray[np.int64], pool: Pool
) -> Floats:
    """Columns x rows, with NaN for nulls."""

def find_edges(ascending: Floats, zeros: int, whole: bool, max_bin: int) -> Floats:
    """From a sorted sample, which has `zeros` more zeros and may be the `whole` column."""

class Binner:
    """Bin 0 is for missing values, so a numeric column has two more bins than edges."""

    def __init__(
        self, bin_counts: Sequence[int], categorical: Sequence[bool], edges: Floats
    ) -> None: ...

class Matrix:
    """A binned table, filled by appending columns."""

    def __init__(self, row_count: int, column_count: int) -> None: ...
    @property
    def row_count(self) -> int: ...
    def append(self, binner: Binner, columns: list[Values], pool: Pool) -> None: ...
    def append_compressed(
        self,
        binner: Binner,
        values: Values,
        rows: NDArray[np.int32],
        starts: NDArray[np.int64],
        table_entries: NDArray[np.int64],
        table_rows: int,
        pool: Pool,
    ) -> None: ...
    def borrow(self, other: Matrix, start: int, stop: int) -> None:
        """Appends another matrix's columns, without a copy."""
    def take(self, rows: Array, pool: Pool) -> Matrix: ...
    def stored(self, column: int) -> tuple[Array, Array | slice]:
        """The bins that a column stores, and their rows."""
    def bins(self, column: int) -> NDArray[np.uint16]: ...

class Layout:
    """A matrix's rows, stored for building histograms."""

    def __init__(
        self,
        matrix: Matrix,
        peers: Peers | None,
        pool: Pool,
        *,
        bundle: bool,
        pack: bool,
        skip: bool,
        conflict_rate: float,
    ) -> None: ...
    @property
    def stores_per_row(self) -> float: ...

def used_places(nodes: Array, starts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which places have a split. A split's place is `starts[table] + last_left`."""

def move_splits(
    nodes: Array, starts: NDArray[np.int64], tables: NDArray[np.int32], bins: NDArray[np.uint16]
) -> None:
    """Gives each split its table's entry of `tables`, and its place's entry of `bins`."""

def interleave(planes: Array, items: Array) -> None:
    """Writes the transpose of `planes` to `items`. Both are matrices of bytes."""

class Router:
    """Trees over columns of these shapes. Raises ValueError unless they are well formed."""

    def __init__(
        self,
        nodes: Array,
        sizes: NDArray[np.int64],
        levels: Array,
        classes: Array,
        shares: Floats,
        bin_counts: list[int],
        categorical: list[bool],
    ) -> None: ...
    def add_scores(
        self, matrix: Matrix, first: int, end: int, scores: Floats, pool: Pool
    ) -> None: ...
    def leaves(self, matrix: Matrix, first: int, end: int, pool: Pool) -> NDArray[np.int32]: ...

class ArrayScorer:
    """Each of `columns` has the fields of a bc_array_column, but for the count of levels."""

    def __init__(
        self,
        router: Router,
        binner: Binner,
        columns: list[Any],
        width: int,
        starting_scores: Floats,
        divisor: float,
        link: str | None,
    ) -> None: ...
    def score(self, array: Array, make_pool: Callable[[], Pool], linked: bool) -> Floats | None:
        """None for an array of another type or width, or a very large one."""

def fill_bag(
    row_count: int, draws: int, replaces: bool, weights: Floats | None, seed: int
) -> Floats:
    """How often each row is drawn, times its weight."""

def wrong_answers(leaves: Array, answers: Array, classes: Array) -> Floats:
    """1 for each row whose leaf's answer is not its class, and 0 for the others."""

def scale_weights(weights: Floats, losses: Floats, slope: float, base: float) -> None:
    """Multiplies each by `base` plus `slope` times its loss."""

class DirectLearner:
    """Its arguments are those of bc_direct_settings. One thread at a time may use it."""

    def __init__(
        self,
        matrix: Matrix,
        targets: Floats,
        pool: Pool,
        *,
        class_count: int,
        impurity: str,
        growth: dict[str, float],
        criterion: dict[str, float],
        middles: Floats | None,
        random_ties: bool,
        votes: bool,
    ) -> None: ...
    def fit(self, weights: Floats, seed: int) -> tuple[bytes, bytes, bytes, bytes]:
        """A tree's NODEs, level lists, and its leaves' classes and shares."""

class GreedyGrower:
    """Grows a Regularized Greedy Forest's trees, for a loss with one output."""

    def __init__(
        self,
        layout: Layout,
        pool: Pool,
        *,
        loss: str,
        gradient_unit: float,
        growth: dict[str, float],
        criterion: dict[str, float],
        weights: Floats | None,
        included: Array | None,
    ) -> None: ...
    def grow(
        self, targets: Floats, scores: Floats, spare_leaves: int, seed: int
    ) -> tuple[bytes, bytes] | None:
        """The next tree's NODEs and level lists, if there is one. It is added to `scores`."""

class Membership:
    """Which rows lie in which leaves of a router's trees. It overwrites the router's values."""

    def __init__(self, router: Router) -> None: ...
    @property
    def leaf_count(self) -> int: ...
    def spread(self, matrix: Matrix, by_leaf: Floats, by_row: Floats, pool: Pool) -> None:
        """Adds to each row the values of its leaves."""

    def sums(self, matrix: Matrix, by_row: Floats, pool: Pool) -> Floats: ...
    def revalue(self, by_leaf: Floats) -> None:
        """Writes the values into the nodes that the router was made from."""

class Learner:
    """Its arguments are the fields of bc_growth, bc_criterion and bc_constraints."""

    def __init__(
        self,
        layout: Layout,
        pool: Pool,
        *,
        outputs: int,
        growth: dict[str, float],
        criterion: dict[str, float],
        included: NDArray[np.uint8] | None,
        directions: NDArray[np.int8] | None,
        sets: NDArray[np.uint8] | None,
    ) -> None: ...
    def refit(
        self,
        output: int,
        targets: Floats,
        weights: Floats | None,
        quantile: float,
        huber_delta: float,
    ) -> None:
        """From now on, the output's leaves take the `location` of their residuals."""
    def boost(
        self,
        gradients: NDArray[np.float32],
        hessians: NDArray[np.float32],
        gradient_units: list[float],
        scores: Floats,
        learning_rate: float,
        sampler: tuple[str, float, float],
        seed: int,
    ) -> list[tuple[bytes, bytes, int, float]]:
        """Fits a tree per output and adds it to `scores`.

        Each comes back as its NODEs, its uint16 level lists, the number of rows that shaped it,
        and its gain on those rows.
        """

    def add_last_round(self, matrix: Matrix, scores: Floats) -> None: ...

def shap_values(
    router: Router,
    tree_count: int,
    outputs: int,
    players: NDArray[np.int32],
    by_hessian: bool,
    matrix: Matrix,
    first_row: int,
    row_count: int,
    pool: Pool,
) -> tuple[Floats, Floats]:
    """Outputs x players x rows, and each output's expected sum. `players` has each column's."""
