"""A damaged LightGBM file gives ModelFileError with the cause. tests/harden has random damage."""

import pytest

import boostcore as bc
from tests.exchange.models import stump, written

FORK = {
    "num_leaves": 3,
    "split_feature": "0 0",
    "threshold": "0 1",
    "decision_type": "2 2",
    "leaf_value": "1 2 3",
}
SET = {"decision_type": 1, "num_cat": 1, "cat_boundaries": "0 1", "cat_threshold": 5}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"num_leaves": 0}, "no leaves"),
        ({"num_leaves": 2**62}, "has 1 of left_child"),
        ({"num_leaves": 10**30}, "num_leaves is not a number"),
        ({"left_child": 0}, "cycle"),
        ({"left_child": 1}, "child out of range"),
        ({"left_child": -3}, "child out of range"),
        ({"left_child": -2}, "two parents"),
        (FORK | {"left_child": "1 0", "right_child": "-1 -2"}, "cycle"),
        (FORK | {"left_child": "1 -1", "right_child": "1 -2"}, "two parents"),
        ({"split_feature": 1}, "splits no feature"),
        ({"split_feature": -1}, "splits no feature"),
        ({"threshold": "nan"}, "threshold"),
        ({"decision_type": 12}, "decision_type"),
        ({"leaf_value": "1 inf"}, "not finite"),
        ({"leaf_value": ""}, "0 of leaf_value"),
        ({"leaf_count": "1 -1"}, "negative"),
        (SET | {"threshold": 1}, "set it lacks"),
        (SET | {"num_cat": -1}, "negative"),
        (SET | {"num_cat": 2**63 - 1}, "num_cat"),
        (SET | {"cat_boundaries": "2 1"}, "out of range"),
        (SET | {"cat_boundaries": f"0 {10**12}"}, "1 of cat_threshold"),
        (SET | {"cat_threshold": 2**32}, "32 bits"),
    ],
)
def test_faults_in_a_tree(changes, cause, import_text):
    with pytest.raises(bc.ModelFileError, match=cause):
        import_text(written([stump(0, 2) | changes]))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tree\n", "{", "not a LightGBM text model"),
        ("v4", "v5", "reads v2 to v4"),
        ("num_class=1", "num_class=999999999", "num_class"),
        ("num_class=1", "num_class=2", "does not suit"),
        ("idx=0", "idx=999999999", "number of names"),
        ("regression", "survival", "does not know"),
        ("regression", "binary", "sigmoid"),
        ("regression", "binary sigmoid:inf", "link"),
        ("label_index=0", "tree_sizes=1 1", "tree_sizes lists 2"),
        ("end of trees\n", "", "cut short"),
        ("trees\n", "trees\n\nparameters:\n[boo", "cut short"),
        ("trees\n", "trees\n\npandas_cat", "cut short"),
        ("trees\n", "trees\n\npandas_categorical:" + "[" * 10**5, "not JSON"),
        ("trees\n", "trees\n\npandas_categorical:[1]", "list of lists"),
        ("trees\n", "trees\n\npandas_categorical:[[1, 2], [1, 2]]", "does not fit"),
        ("trees\n", "trees\n\npandas_categorical:[[1, 1]]", "repeats"),
        ("trees\n", 'trees\n\npandas_categorical:[[1, "a"]]', "all text or all numbers"),
        ("trees\n", f"trees\n\npandas_categorical:[[1, {2**64}]]", "64 bits"),
    ],
    ids=lambda text: repr(text[:60]),
)
def test_faults_around_the_trees(old, new, cause, import_text):
    with pytest.raises(bc.ModelFileError, match=cause):
        import_text(written([stump(0, 2)], "[0:1]").replace(old, new, 1))


def test_other_files(tmp_path, import_text):
    with pytest.raises(bc.ModelFileError, match="Cannot read"):
        bc.from_lightgbm(tmp_path / "absent.txt")
    for content in (b"", b"tree\n\xff"):
        with pytest.raises(bc.ModelFileError):
            import_text(content)


def test_a_models_text_is_not_read_as_a_path():
    with pytest.raises(bc.ParameterError, match="not a model's text"):
        bc.from_lightgbm("tree\nversion=v4\n")
