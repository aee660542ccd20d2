"""Objectives, metrics, schedules and callbacks that the user wrote."""

import pickle

import numpy as np
import pytest

import boostcore as bc
from tests.tables import assert_same_model, fit, mixed

TABLE, SIGNAL = mixed()


@pytest.mark.parametrize(
    ("options", "usage"),
    [
        ({"objective": lambda raw: raw}, "y, raw"),
        ({"metric": lambda y, prediction: 0, "early_stopping_rounds": 2}, "y, prediction, weight"),
        ({"learning_rate": lambda: 0.1}, "round"),
        ({"fit_with": {"callbacks": lambda env: None}}, "round, metrics"),
    ],
)
def test_a_function_of_other_arguments_is_told_ours(options, usage):
    with pytest.raises(bc.ParameterError, match=rf"called as f\({usage}\)"):
        fit(TABLE, SIGNAL, **options)


def test_a_type_error_from_within_passes_through():
    with pytest.raises(TypeError, match="has no len"):
        fit(TABLE, SIGNAL, fit_with={"callbacks": lambda index, metrics: len(index)})


def test_an_objectives_fault_names_the_row_of_the_table():
    def objective(y, raw):
        return raw - y, np.where(y == 7, -1, 1)

    rows = np.arange(3000)
    with pytest.raises(bc.ParameterError, match=r"negative in row 7\."):
        fit(TABLE, rows, objective=objective, weight=rows % 2)


def test_a_pickle_loses_only_what_cannot_be_pickled():
    model = fit(TABLE, SIGNAL, learning_rate=lambda _: 0.7, metric=["mae", lambda y, p, w: 1])
    copied = pickle.loads(pickle.dumps(model))
    assert copied.evaluate(TABLE, SIGNAL) == {"mae": model.evaluate(TABLE, SIGNAL)["mae"]}
    assert_same_model(copied.fit(TABLE, SIGNAL), model, TABLE)
