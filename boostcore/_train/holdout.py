"""Chooses the rows to hold out for early stopping."""

import math

import numpy as np

from boostcore import _core
from boostcore._data.roles import Roles
from boostcore._data.share import Share
from boostcore._data.team import Team
from boostcore._types import Array, Floats, Mask
from boostcore.errors import DataError


def _stratified(strata: Array | None, share: Share, fraction: float, seed: int) -> Mask:
    """The rows with the lowest keys in each class. Every class keeps a row for training."""
    team, keys = share.team, (share.keys(seed) >> np.uint64(11)).astype(np.float64)
    if strata is None:
        count = min(max(round(fraction * share.total), 1), share.total - 1)
        return np.asarray(keys < team.ranked(keys, [count]))
    sizes = team.counts(strata)
    counts = np.minimum(np.round(fraction * sizes).astype(int), np.maximum(sizes - 1, 0))
    if not counts.any():
        counts[sizes.argmax()] = min(1, sizes.max() - 1)
    ends = np.cumsum(np.bincount(strata, minlength=len(sizes)))
    by_class = np.split(keys[np.argsort(strata, kind="stable")], ends[:-1])
    limits = [
        team.ranked(part, [count])[0] if count else 0
        for part, count in zip(by_class, counts, strict=True)
    ]
    return np.asarray(keys < np.array(limits)[strata])


def _last_units(order: Floats, share: Share, fraction: float) -> Mask:
    """The rows that come last, as near to the fraction as they can with equal ones together."""
    wanted = fraction * share.total
    border = share.team.ranked(order, [share.total - math.ceil(wanted)])
    fewer, more = order > border, order >= border
    few, many = (share.team.added(int(own.sum())) for own in (fewer, more))
    return fewer if many == share.total or (few and wanted - few <= many - wanted) else more


def ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _by_group(
    groups: Array, strata: Array | None, share: Share, fraction: float, seed: int
) -> Mask:
    team = share.team
    order = ranks(_core.random_keys(seed, team.span(groups)[1] + 1)).astype(np.float64)
    held = _last_units(order[groups], share, fraction)
    if strata is not None:
        for absent in np.setdiff1d(team.distinct(strata[held]), team.distinct(strata[~held])):
            held &= groups != team.span(groups[strata == absent])[0]
    return held


def time_order(times: Array, groups: Array | None, team: Team) -> Floats:
    """Numbers that rise with time. A group's rows all have the place of its latest."""
    times = times.astype(np.float64)
    if groups is None:
        return times
    latest = np.full(team.span(groups)[1] + 1, -np.inf)
    np.maximum.at(latest, groups, times)
    places = np.argsort(np.argsort(team.merged(latest, np.maximum), kind="stable"))
    return np.asarray(places[groups], np.float64)


def inseparable(roles: Roles) -> Array | None:
    """Numbers from 0 for the sets of rows that must stay on one side: groups, or else queries."""
    if roles.groups is not None and roles.queries is not None:
        owners = np.zeros(roles.queries.max(initial=0) + 1, roles.groups.dtype)
        owners[roles.queries] = roles.groups
        if (owners[roles.queries] != roles.groups).any():
            raise DataError("A query has rows in several groups, so neither could be kept whole.")
    units = roles.queries if roles.groups is None else roles.groups
    return None if units is None else (np.cumsum(roles.share.team.counts(units) > 0) - 1)[units]


def hold_out(roles: Roles, strata: Array | None, fraction: float, seed: int) -> Mask:
    """`strata` has each row's class number, if there are classes."""
    groups, share = inseparable(roles), roles.share
    if roles.times is not None:
        order = time_order(roles.times, groups, share.team)
        held, cause = _last_units(order, share, fraction), "times, groups or queries"
    elif groups is not None:
        held, cause = _by_group(groups, strata, share, fraction, seed), "groups or queries"
    else:
        held, cause = _stratified(strata, share, fraction, seed), "rows"
    if not share.team.any(held):
        raise DataError(
            f"There are too few distinct {cause} to hold any out for early stopping. "
            "Pass valid=, or a number for n_estimators."
        )
    return held
