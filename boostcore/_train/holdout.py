"""Chooses the rows to hold out for early stopping."""

import numpy as np

from boostcore import _core
from boostcore._data.roles import Roles
from boostcore._types import Array, Mask
from boostcore.errors import DataError


def _stratified(strata: Array | None, row_count: int, fraction: float, seed: int) -> Mask:
    """The rows with the lowest keys in each class. Every class keeps a row for training."""
    keys = _core.random_keys(seed, row_count)
    if strata is None:
        count = min(max(round(fraction * row_count), 1), row_count - 1)
        return np.asarray(keys < np.partition(keys, count)[count])
    strata = strata if np.bincount(strata).all() else ranks(strata)
    sizes = np.bincount(strata)
    counts = np.minimum(np.round(fraction * sizes).astype(int), sizes - 1)
    if not counts.any():
        counts[sizes.argmax()] = min(1, sizes.max() - 1)
    by_class = np.split(keys[np.argsort(strata, kind="stable")], np.cumsum(sizes)[:-1])
    limits = [
        np.partition(part, count)[count] for part, count in zip(by_class, counts, strict=True)
    ]
    return np.asarray(keys < np.array(limits)[strata])


def _last_units(order: Array, fraction: float) -> Mask:
    """The rows of the highest ranks, as near to the fraction as whole ranks come."""
    from_the_end = np.cumsum(np.bincount(order)[:0:-1])
    if not len(from_the_end):
        return np.zeros(len(order), bool)
    taken = 1 + np.abs(from_the_end - fraction * len(order)).argmin()
    return np.asarray(order > order.max() - taken)


def ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _by_group(groups: Array, strata: Array | None, fraction: float, seed: int) -> Mask:
    held = _last_units(ranks(_core.random_keys(seed, groups.max() + 1))[groups], fraction)
    if strata is not None:
        for absent in np.setdiff1d(strata[held], strata[~held]):
            held &= groups != groups[np.argmax(strata == absent)]
    return held


def time_ranks(times: Array, groups: Array | None) -> Array:
    """Each row's place in time. A group's rows all have the place of its latest."""
    if groups is None:
        return ranks(times)
    latest = np.full(groups.max() + 1, times.min())
    np.maximum.at(latest, groups, times)
    places: Array = np.argsort(np.argsort(latest, kind="stable"))[groups]
    return places


def inseparable(roles: Roles) -> Array | None:
    """Numbers from 0 for the sets of rows that must stay on one side: groups, or else queries."""
    if roles.groups is not None and roles.queries is not None:
        owners = np.zeros(roles.queries.max() + 1, roles.groups.dtype)
        owners[roles.queries] = roles.groups
        if (owners[roles.queries] != roles.groups).any():
            raise DataError("A query has rows in several groups, so neither could be kept whole.")
    units = roles.queries if roles.groups is None else roles.groups
    return None if units is None else ranks(units)


def hold_out(roles: Roles, strata: Array | None, fraction: float, seed: int) -> Mask:
    """`strata` has each row's class number, if there are classes."""
    groups = inseparable(roles)
    if roles.times is not None:
        held, cause = (
            _last_units(time_ranks(roles.times, groups), fraction),
            "times, groups or queries",
        )
    elif groups is not None:
        held, cause = _by_group(groups, strata, fraction, seed), "groups or queries"
    else:
        held, cause = _stratified(strata, len(roles.target.values), fraction, seed), "rows"
    if not held.any():
        raise DataError(
            f"There are too few distinct {cause} to hold any out for early stopping. "
            "Pass valid=, or a number for n_estimators."
        )
    return held
