"""A reader written from docs/model-format.md alone predicts what the models do."""

import json
import math
import re
import struct

import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import mixed_columns, target_from


@pytest.fixture
def node_type(checkout):
    page = (checkout / "docs/model-format.md").read_text(encoding="utf-8")
    offsets, names, formats = zip(
        *re.findall(r"^\| (\d+) \| `(\w+)` \| (\w+) \|", page, re.M), strict=True
    )
    return np.dtype({"names": names, "formats": formats, "offsets": list(map(int, offsets))})


def read(path, node_type):
    def array(dtype, count):
        items, size = b"", np.dtype(dtype).itemsize
        for first in range(0, count, 32_768):
            own = size * min(32_768, count - first)
            stored = file.read(int.from_bytes(file.read(4), "little"))
            planes = stored if len(stored) == own else pa.decompress(stored, own, "zstd")
            items += np.frombuffer(planes, np.uint8).reshape(size, -1).T.tobytes()
        return np.frombuffer(items, dtype)

    with path.open("rb") as file:
        header = json.loads(file.read(struct.unpack("<12xQ", file.read(20))[0]))
        arrays = list(map(array, ["<i8", node_type, "<u2", "<u2", "<f8"], header["lengths"]))
        results = {name: array("<f8", math.prod(own)) for name, own in header["results"].items()}
        assert len(file.read()) == 32
    return header, arrays, results


def bin_of(row, names, table):
    feature, kind, values, *_, second = table
    value = row[names[feature]]
    if kind == "pairs":
        value, values = (
            (value, row[names[second]]),
            list(zip(values[0][1], values[1][1], strict=True)),
        )
    if kind == "thresholds":
        return 0 if math.isnan(value) else 1 + sum(threshold < value for threshold in values)
    return 1 + values.index(value) if value in values else 0


def added_by_each_tree(header, arrays, row):
    (sizes, nodes, levels, classes, shares), tables = arrays, header["tables"]
    bins = [bin_of(row, [own[0] for own in header["features"]], table) for table in tables]
    added = np.zeros((len(sizes), len(header["starting_scores"])))
    share_ends, levels_before = np.cumsum(nodes["last_left"] * (nodes["table"] < 0)), 0
    for number, root in enumerate(np.cumsum(sizes) - sizes):
        tree, index = nodes[root : root + sizes[number]], 0
        while (node := tree[index])["table"] >= 0:
            own, (_, kind, _, ranked, *_) = bins[node["table"]], tables[node["table"]]
            if own == 0:
                goes_left = node["missing_left"]
            elif kind == "thresholds" or ranked:
                goes_left = own <= node["last_left"]
            else:
                first = levels_before + tree["level_count"][tree["left"] < node["left"]].sum()
                goes_left = own in levels[first : first + node["level_count"]]
            index = node["left"] + (not goes_left)
        if node["last_left"]:
            listed = slice(share_ends[root + index] - node["last_left"], share_ends[root + index])
            added[number, classes[listed]] = shares[listed]
        else:
            added[number, number % added.shape[1]] = node["value"]
        levels_before += tree["level_count"].sum()
    return added


def predict(header, arrays, results, row):
    added, aggregate = added_by_each_tree(header, arrays, row), header["params"].get("aggregate")
    scores = header["starting_scores"] + added.sum(axis=0)
    if header["estimator"] == "Forest":
        return scores / len(added)
    if header["classes"]:
        odds = np.exp(2 * scores if header["estimator"] == "AdaBoost" else scores)
        return odds / (odds.sum() + (len(odds) == 1))
    if aggregate == "median":
        values, alphas = added[:, 0], results["alphas"]
        return min(own for own in values if alphas[values <= own].sum() >= alphas.sum() / 2)
    return scores / results["alphas"].sum() if aggregate == "mean" else scores


@pytest.mark.parametrize(
    "make_model",
    [
        lambda objective: bc.Booster(objective=objective, n_estimators=3),
        lambda objective: bc.Booster(
            objective=objective, n_estimators=3, target_statistics="pairs"
        ),
        lambda objective: bc.Forest(objective=objective, n_estimators=12, oob_score=True),
        lambda objective: bc.AdaBoost(objective=objective, n_estimators=5, max_depth=3),
        lambda _: bc.AdaBoost(objective="squared_error", n_estimators=5, aggregate="mean"),
    ],
    ids=["Booster", "pairs", "Forest", "AdaBoost", "AdaBoost's mean"],
)
def test_the_page_is_enough_to_predict(make_model, objective, node_type, tmp_path):
    columns, target = mixed_columns(objective)
    model = make_model(objective)
    if getattr(model, "target_statistics", None) == "pairs":
        cells = np.unique(
            columns["3 levels"] + columns["40 levels"].astype(str), return_inverse=True
        )[1]
        target = target_from(np.sin(cells * 7.0), objective)
    model.fit(columns, target)
    model.save(tmp_path / "model.bcm")
    content = read(tmp_path / "model.bcm", node_type)
    rows = [{name: values[row] for name, values in columns.items()} for row in range(25)]
    found = np.array([predict(*content, row) for row in rows]).squeeze()
    np.testing.assert_allclose(found, model.predict(columns)[:25], rtol=1e-9, atol=1e-12)
