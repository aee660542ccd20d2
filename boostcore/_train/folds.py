"""The folds of a cross-validation, as pairs of ascending training and held-out rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore import _core
from boostcore import _rules as rules
from boostcore._data.roles import Roles
from boostcore._data.team import ALONE
from boostcore._train.holdout import inseparable, ranks, time_order
from boostcore._types import Array
from boostcore._wording import first_line
from boostcore.errors import DataError, ParameterError

Fold = tuple[Array, Array]


def _even_blocks(order: Array, count: int, units: str) -> Array:
    """Cuts ranks into blocks of about as many rows each. No block is empty."""
    sizes = np.bincount(order)
    if len(sizes) < count:
        raise DataError(f"There are {len(sizes)} distinct {units}, but the folds need {count}.")
    middles, steps = np.cumsum(sizes) - sizes / 2, np.arange(1, count)
    starts = np.searchsorted(middles, steps * len(order) / count)
    starts = np.maximum.accumulate(np.clip(starts - steps, 0, len(sizes) - count)) + steps
    return np.searchsorted(starts, order, side="right")


def _built_in(roles: Roles, strata: Array | None, count: int, seed: int) -> list[Fold]:
    groups, row_count = inseparable(roles), len(roles.target.values)
    if roles.times is not None:
        blocks = _even_blocks(
            ranks(time_order(roles.times, groups, ALONE)), count + 1, "times or groups"
        )
        return [
            (np.flatnonzero(blocks < k), np.flatnonzero(blocks == k)) for k in range(1, count + 1)
        ]
    if groups is not None:
        order = ranks(_core.random_keys(seed, groups.max() + 1))[groups]
        blocks = _even_blocks(order, count, "groups or queries")
    elif row_count < count:
        raise DataError(f"There are {row_count} rows, but the folds need {count}.")
    else:
        # Dealt out in turn, one class after another.
        order = np.argsort(_core.random_keys(seed, row_count))
        order = order if strata is None else order[np.argsort(strata[order], kind="stable")]
        blocks = np.empty(row_count, np.int32)
        blocks[order] = np.arange(row_count) % count
    return [(np.flatnonzero(blocks != k), np.flatnonzero(blocks == k)) for k in range(count)]


def _checked(pair: Any, roles: Roles) -> Fold:
    """From the table's row numbers to those among the rows that count."""
    kept = np.ones(len(roles.target.values), bool) if roles.kept is None else roles.kept
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ParameterError("Each fold must be a pair of training and held-out row numbers.")
    counts = []
    for rows in map(np.asarray, pair):
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or not len(rows):
            raise ParameterError(
                "Each side of a fold must be a list of row numbers, and not empty."
            )
        if rows.min() < 0 or rows.max() >= len(kept):
            raise ParameterError(f"A fold's row numbers must lie from 0 to {len(kept) - 1}.")
        counts.append(np.bincount(rows.astype(np.intp), minlength=len(kept)))
    if (repeated := np.flatnonzero(counts[0] + counts[1] > 1)).size:
        raise ParameterError(f"A fold has row {repeated[0]} twice, or on both sides.")
    training, held_out = (np.flatnonzero(own[kept]) for own in counts)
    if not len(training) or not len(held_out):
        raise DataError("One side of a fold has only rows of weight 0.")
    if (
        roles.queries is not None
        and np.isin(roles.queries[held_out], roles.queries[training]).any()
    ):
        raise ParameterError("A fold has rows of one query on both sides. Use a grouped splitter.")
    return training, held_out


def _from_splitter(splitter: Any, roles: Roles, strata: Array | None) -> list[Fold]:
    """The splitter sees only the rows that count."""
    labels = roles.target.values if strata is None else strata
    try:
        pairs = list(splitter.split(np.empty((len(labels), 0)), labels, inseparable(roles)))
    except ValueError as error:
        raise ParameterError(
            f"{type(splitter).__name__} cannot split the rows: {first_line(error)}"
        ) from error
    if roles.kept is not None and any(
        np.max(side, initial=0) >= len(labels) for pair in pairs for side in pair
    ):
        raise ParameterError(
            f"{type(splitter).__name__} counts rows of weight 0, which a splitter is not given. "
            "Pass list(splitter.split(...)) over the whole table."
        )
    folds = [_checked(pair, replace(roles, kept=None)) for pair in pairs]
    times, goes_forward = roles.times, all(before[-1] < after[0] for before, after in folds)
    if (
        times is not None
        and goes_forward
        and any(times[before].max() > times[after].min() for before, after in folds)
    ):
        raise DataError(
            f"{type(splitter).__name__} goes by the order of the rows, which are not in order of "
            "time, so it would train on the future. Sort the table, or pass a number of folds."
        )
    return folds


def make_folds(folds: Any, roles: Roles, strata: Array | None, seed: int) -> list[Fold]:
    if isinstance(folds, str | type) or not (
        hasattr(folds, "split") or isinstance(folds, Iterable)
    ):
        return _built_in(roles, strata, rules.whole(2).checked("folds", folds), seed)
    made = (
        _from_splitter(folds, roles, strata)
        if hasattr(folds, "split")
        else [_checked(pair, roles) for pair in folds]
    )
    if not made:
        raise ParameterError("folds= has no fold.")
    return made
