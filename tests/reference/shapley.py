"""Shapley values from their definition, by trying every set of known features."""

import itertools
import math

import numpy as np

from tests.reference.routing import _goes_left

PLAYERS, DEPTH = 4, 5


def by_definition(worth, players):
    """A value for each player. `worth` takes the set of those that are known."""
    count = len(players)
    sets = [own for size in range(count + 1) for own in itertools.combinations(players, size)]
    worths = {frozenset(own): worth(own) for own in sets}
    return np.array(
        [
            sum(
                (worths[known | {player}] - before) / (count * math.comb(count - 1, len(known)))
                for known, before in worths.items()
                if player not in known
            )
            for player in players
        ]
    )


def tree_worth(nodes, table, weight, leaf_value):
    """One tree's expected value for each row, as a function of the known features.

    The nodes are dicts as `trees()` describes them, and `weight` names their weight.
    """
    rows = len(next(iter(table.values())))
    splits = [node for node in nodes if node["feature"] is not None]
    lefts = {node["node"]: _goes_left(node, table[node["feature"]]) for node in splits}

    def worth(known, node=nodes[0]):
        if node["feature"] is None:
            return np.full(rows, leaf_value(node))
        left, right = nodes[node["left"]], nodes[node["right"]]
        total = left[weight] + right[weight]
        chance = left[weight] / total if total else 0.5
        chance = lefts[node["node"]] * 1.0 if node["feature"] in known else chance
        return chance * worth(known, left) + (1 - chance) * worth(known, right)

    return worth


def random_outline(rng, rows):
    """The SHAP kernel's splits and turns for a random tree, and its values as players x rows."""
    splits, turns = [], []

    def grow(parent, branch, depth, kept, present):
        index, player = len(splits), int(rng.integers(PLAYERS))
        share, firsts = rng.choice([0, 1, *rng.random(8)]), rng.random(rows) < 0.5
        inner = int(rng.integers(3)) if depth < DEPTH else 0
        values = rng.standard_normal(2).tolist()
        splits.append([share, kept[player], values, player, parent, branch, inner])
        turns.extend([present[player] & firsts, present[player] & ~firsts])
        is_own = np.arange(PLAYERS) == player
        below = [
            grow(
                index,
                side,
                depth + 1,
                kept * np.where(is_own, (share, 1 - share)[side], 1),
                np.where(is_own[:, None], turns[2 * index + side], present),
            )
            for side in range(inner)
        ]

        def worth(known):
            first, second = [own(known) for own in below] + values[inner:]
            chance = firsts * 1.0 if player in known else np.full(rows, share)
            return chance * first + (1 - chance) * second

        return worth

    worth = grow(-1, 0, 1, np.ones(PLAYERS), np.ones((PLAYERS, rows), bool))
    return splits, turns, by_definition(worth, range(PLAYERS))
