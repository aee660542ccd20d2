"""Going on from a model or a checkpoint, time limits and schedules."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pytest

import boostcore as bc
from tests.tables import LOSSES, assert_same_model, fit, for_loss, mixed, numeric

TABLE, SIGNAL = mixed()


def going_on(options, **arguments):
    return options | {"fit_with": options.get("fit_with", {}) | arguments}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("sampling", ["mvs", "goss"])
def test_rounds_in_two_fits_equal_those_of_one(name, sampling, tmp_path):
    target, options = for_loss(name, SIGNAL)
    options |= {"sampling": sampling, "colsample_bytree": 0.8, "learning_rate_decay": 0.9}
    if name != "multiclass":
        options = going_on(options, offset=np.sin(np.arange(len(target))))
    fit(TABLE, target, **options, n_estimators=3).save(tmp_path / "first")
    both = fit(TABLE, target, **going_on(options, init_model=tmp_path / "first"), n_estimators=3)
    assert both.trees().equals(fit(TABLE, target, **options, n_estimators=6).trees())


def test_a_dataset_goes_on_as_its_table_does():
    dataset, first = bc.Dataset(TABLE, SIGNAL), fit(TABLE, SIGNAL, n_estimators=4)
    assert_same_model(
        fit(dataset, fit_with={"init_model": first}, n_estimators=4), fit(dataset), TABLE
    )
    with pytest.raises(bc.DataError, match="Pass the table"):
        fit(bc.Dataset(*mixed(seed=5)), fit_with={"init_model": first})


def test_new_trees_learn_new_levels_and_ranges_and_old_trees_stay(tmp_path):
    def table(levels, top):
        rng = np.random.default_rng(0)
        kinds, sizes = rng.choice(list(levels), 2000), rng.uniform(0, top, 2000)
        return pa.table({"kind": kinds, "size": sizes, "y": sizes + [levels[k] for k in kinds]})

    old, new = table({"b": 0, "d": 3, "e": 1}, 1), table({"a": 9, "b": 0, "c": -4}, 5)
    first = bc.Booster(n_estimators=30, learning_rate=0.3, num_leaves=6).fit(old, "y")
    second = bc.Booster(n_estimators=40).fit(new.to_reader(300), init_model=first)
    second.save(tmp_path / "model")
    second = bc.load(tmp_path / "model")
    assert (second.n_estimators_, second.params_["num_leaves"]) == (70, 6)
    assert second.evaluate(new)["rmse"] < 0.1
    assert second.trees()[: len(first.trees())].equals(first.trees())
    for data in (old, new):
        np.testing.assert_array_equal(second.predict(data, n_estimators=30), first.predict(data))
    assert second.permutation_importance(new)["kind"] > 3


def test_going_on_keeps_the_classes_and_adds_nothing_that_validates_worse():
    features, target = numeric("multiclass")
    first = fit(features, target, objective="multiclass")
    part = target > 0
    second = bc.Booster().fit(features[part], target[part], init_model=first)
    assert second.predict(features).shape == (1000, 3)
    noise = np.random.default_rng(0).permutation(target)
    third = bc.Booster().fit(features, noise, init_model=first, valid=(features, target))
    assert_same_model(third, first, features)
    assert third.best_score_ == first.evaluate(features, target)["log_loss"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"objective": "huber"}, "cannot change"),
        ({"data": TABLE.drop_columns("gaps")}, "no column 'gaps'"),
        (
            {"data": TABLE.set_column(0, "plain 0", TABLE["3 levels"])},
            "'plain 0' is not of the kind",
        ),
        ({"fit_with": {"init_model": 3}}, "takes a fitted Booster"),
    ],
)
def test_init_model_must_suit_the_fit(change, message):
    options = {"data": TABLE, "target": SIGNAL, "fit_with": {"init_model": fit(TABLE, SIGNAL)}}
    with pytest.raises(bc.BoostcoreError, match=message):
        fit(**options | change)


KILLED = """
import os, signal, sys
import boostcore as bc
from tests.tables import mixed

def kill(index, metrics):
    if index == 45:
        os.kill(os.getpid(), signal.SIGKILL)

bc.Booster(sampling="mvs", checkpoint=sys.argv[1]).fit(*mixed(), callbacks=kill)
"""


def test_a_killed_run_resumes_to_the_model_of_an_unbroken_one(checkout, tmp_path):
    path, rounds = tmp_path / "checkpoint", []
    killed = subprocess.run([sys.executable, "-c", KILLED, path], cwd=checkout, check=False)
    assert killed.returncode == -signal.SIGKILL
    saved = bc.load(path).n_estimators_
    resumed = bc.Booster(sampling="mvs", checkpoint=path)
    resumed.fit(TABLE, SIGNAL, callbacks=lambda index, _: rounds.append(index))
    unbroken = bc.Booster(sampling="mvs").fit(TABLE, SIGNAL)
    assert rounds[0] == saved > 0
    assert_same_model(resumed, unbroken, TABLE)
    assert resumed.history_ == unbroken.history_
    assert_same_model(resumed.fit(TABLE, SIGNAL, callbacks=pytest.fail), unbroken, TABLE)


def test_ctrl_c_leaves_every_round_in_the_checkpoint(tmp_path):
    def interrupt(index, metrics):
        if index == 4:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(1)

    arguments = {"init_model": fit(*mixed(seed=3)), "valid": mixed(seed=4)}
    with pytest.raises(KeyboardInterrupt):
        fit(TABLE, SIGNAL, checkpoint=tmp_path / "c", fit_with=arguments | {"callbacks": interrupt})
    assert bc.load(tmp_path / "c").n_estimators_ == 8 + 5
    resumed, unbroken = (
        fit(TABLE, SIGNAL, checkpoint=path, fit_with=arguments) for path in (tmp_path / "c", None)
    )
    assert_same_model(resumed, unbroken, TABLE)
    assert resumed.history_ == unbroken.history_


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": SIGNAL + (np.arange(3000) == 9)}, "other data"),
        ({"data": mixed(seed=1)[0]}, "other data"),
        ({"weight": np.arange(3000) + 1}, "other data"),
        ({"num_leaves": 5}, "num_leaves=31, not 5"),
    ],
)
def test_a_checkpoint_of_another_fit_is_an_error_and_is_kept(change, message, tmp_path):
    options = {"data": TABLE, "target": SIGNAL, "checkpoint": tmp_path / "c"}
    fit(**options)
    content = (tmp_path / "c").read_bytes()
    with pytest.raises(bc.BoostcoreError, match=message):
        fit(**options | change)
    assert (tmp_path / "c").read_bytes() == content


def test_a_checkpoint_never_replaces_another_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    fit(TABLE, SIGNAL).save(tmp_path / "model")
    for name in ("notes", "model"):
        with pytest.raises(bc.ModelFileError, match=name):
            fit(TABLE, SIGNAL, checkpoint=tmp_path / name)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_time_limit_ends_training_with_a_usable_model(monkeypatch):
    later = time.monotonic() + 3600

    def pass_an_hour(index, metrics):
        if index == 2:
            monkeypatch.setattr(time, "monotonic", lambda: later)

    assert fit(TABLE, SIGNAL, time_limit=1e-9).n_estimators_ == 1
    model = fit(TABLE, SIGNAL, time_limit=1800, fit_with={"callbacks": pass_an_hour})
    assert_same_model(model, fit(TABLE, SIGNAL, n_estimators=3), TABLE)


def test_schedules_scale_each_round():
    rates = [0.5, 0.25, 0.125, 0.0625]
    listed = fit(TABLE, SIGNAL, n_estimators=4, learning_rate=rates)
    by_function = fit(TABLE, SIGNAL, n_estimators=4, learning_rate=lambda index: rates[index])
    by_decay = fit(TABLE, SIGNAL, n_estimators=4, learning_rate=0.5, learning_rate_decay=0.5)
    for other in (by_function, by_decay, bc.Booster(**by_function.params_).fit(TABLE, SIGNAL)):
        assert_same_model(listed, other, TABLE)
    steady = fit(TABLE, SIGNAL, n_estimators=2, learning_rate=[0.5])
    first = steady.predict(TABLE, n_estimators=1)
    np.testing.assert_allclose(
        steady.predict(TABLE) - first,
        2 * (listed.predict(TABLE, n_estimators=2) - first),
        atol=1e-12,
    )
    with pytest.raises(bc.ParameterError, match=r"learning_rate\(1\) must be"):
        fit(TABLE, SIGNAL, learning_rate=lambda index: 1 - index)


STOPPING = {"learning_rate": 0.5, "early_stopping_rounds": 3}


def test_a_run_that_time_ended_resumes_without_the_limit(tmp_path):
    bc.Booster(**STOPPING, checkpoint=tmp_path / "c", time_limit=1e-9).fit(TABLE, SIGNAL)
    resumed = bc.Booster(**STOPPING, checkpoint=tmp_path / "c").fit(TABLE, SIGNAL)
    assert_same_model(resumed, bc.Booster(**STOPPING).fit(TABLE, SIGNAL), TABLE)


def test_a_checkpoint_gives_fewer_rounds_too_and_is_kept(tmp_path):
    options = {"sampling": "mvs", "fit_with": {"init_model": fit(TABLE, SIGNAL, n_estimators=2)}}
    fit(TABLE, SIGNAL, **options, checkpoint=tmp_path / "c")
    shorter = fit(TABLE, SIGNAL, **options, checkpoint=tmp_path / "c", n_estimators=3)
    assert_same_model(shorter, fit(TABLE, SIGNAL, **options, n_estimators=3), TABLE)
    assert bc.load(tmp_path / "c").n_estimators_ == 2 + 8


@pytest.mark.parametrize("checkpoint", [None, "c"])
def test_the_parameters_of_a_fit_that_was_not_refitted_give_its_model(checkpoint, tmp_path):
    model = bc.Booster(**STOPPING, checkpoint=checkpoint and tmp_path / checkpoint)
    model.fit(TABLE, SIGNAL, callbacks=lambda index, _: index == 3)
    assert_same_model(bc.Booster(**model.params_).fit(TABLE, SIGNAL), model, TABLE)


def test_a_time_limit_ends_the_refit_and_keeps_the_first_fit(monkeypatch):
    later, seen = time.monotonic() + 3600, []

    def rate(index):
        seen.append(index)
        if seen.count(0) == 3:  # the first fit, its list of rates, and then the refit
            monkeypatch.setattr(time, "monotonic", lambda: later)
        return 0.5

    model = bc.Booster(**STOPPING | {"learning_rate": rate}, refit=True, time_limit=1800)
    model.fit(TABLE, SIGNAL)
    assert seen[-1] == 0
    assert_same_model(model, bc.Booster(**STOPPING, refit=False).fit(TABLE, SIGNAL), TABLE)


@pytest.mark.parametrize("choice", [{"ignore": "id"}, {"features": TABLE.column_names[::-1]}])
def test_going_on_matches_chosen_columns_by_name(choice):
    first = fit(TABLE, SIGNAL, n_estimators=4)
    other = TABLE.select(TABLE.column_names[::-1]).append_column("id", pa.array(range(3000)))
    both = fit(other, SIGNAL, n_estimators=4, fit_with={"init_model": first, **choice})
    assert_same_model(both, fit(TABLE, SIGNAL), TABLE)


def test_targets_in_another_order_are_an_error():
    table = TABLE.append_column("a", pa.array(SIGNAL)).append_column("b", pa.array(-SIGNAL))
    first = fit(table, ["a", "b"], n_estimators=1)
    for call in (
        lambda: fit(table, ["b", "a"], fit_with={"init_model": first}),
        lambda: fit(table, ["a", "b"], fit_with={"valid": (table, ["b", "a"])}),
        lambda: first.evaluate(table, ["b", "a"]),
    ):
        with pytest.raises(bc.DataError, match="order of training: 'a', 'b'"):
            call()


def test_a_constraint_that_the_earlier_trees_lack_is_a_warning(recwarn):
    features, rising = np.arange(99.0)[:, None], {"monotone_constraints": {0: 1}}
    target = np.sin(features[:, 0] / 9)
    fit(features, target, **rising, fit_with={"init_model": fit(features, target, **rising)})
    assert not recwarn
    with pytest.warns(UserWarning, match="'f0'.*only the new trees") as seen:
        fit(features, target, **rising, fit_with={"init_model": fit(features, target)})
    assert seen[0].filename.endswith("tables.py")
