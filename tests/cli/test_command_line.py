import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import boostcore as bc
from boostcore.cli import arguments, main

ROOT = Path(bc.__file__).parents[1]


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Saved as t.parquet in the working folder, beside a model m."""
    rng = np.random.default_rng(0)
    x, town = rng.random(300), rng.choice(["Oslo", "Köln"], 300)
    ids = [f"{i:04}" for i in range(300)]
    table = pa.table({"id": ids, "x": x, "town": town, "y": x + (town == "Oslo")})
    monkeypatch.chdir(tmp_path)
    pq.write_table(table, "t.parquet")
    bc.Booster(n_estimators=5).fit(table, "y", ignore="id").save("m")
    return table


@pytest.fixture
def run(table, capsys):
    def command(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return command


@pytest.fixture
def fail(table, capsys):
    """Gives the one line of the error, having checked that no file changed."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def command(line):
        before = files()
        assert main(line.split()) != 0
        printed = capsys.readouterr()
        assert not printed.out and printed.err.count("\n") == 1
        assert files() == before
        return printed.err

    return command


def test_train_gives_the_model_that_python_does(run, table):
    facts = run(
        "train t.parquet --target y --ignore id -o new --n-estimators 9 --learning-rate 0.3 "
        "--max-depth none --sampling none --bundle false --metric mae,rmse --valid t.parquet"
    )
    model = bc.Booster(
        n_estimators=9, learning_rate=0.3, sampling="none", bundle=False, metric=["mae", "rmse"]
    ).fit(table, "y", ignore="id", valid=table)
    assert bc.load("new").params_ == model.params_
    assert_array_equal(bc.load("new").predict(table), model.predict(table))
    assert (facts["metric"], facts["best_score"]) == ("mae", model.best_score_)


def test_every_parameter_has_a_flag_that_reads_its_default():
    for name, default, *_ in bc.Booster._declarations():
        words = ["train", "t", "--target", "y", "-o", "m", f"--{name.replace('_', '-')}={default}"]
        assert arguments.parse(words).parameters == {name: default}


def test_lists_dicts_and_bare_flags():
    line = "train a b --target y -o m --ignore p q --ignore r --class-weight {1:2.5} --verbose"
    options = arguments.parse(line.split())
    assert options.data == ["a", "b"]
    assert options.columns == {"target": "y", "ignore": ["p", "q", "r"]}
    assert options.parameters == {"class_weight": {1: 2.5}, "verbose": True}


def test_predict_to_parquet(run, table):
    facts = run("predict m t.parquet t.parquet -o out.parquet --keep id --n-estimators 2")
    assert facts == {"output": "out.parquet", "rows": 600, "columns": ["id", "prediction"]}
    expected = bc.load("m").predict_table(table, "id", n_estimators=2)
    assert pq.read_table("out.parquet") == pa.concat_tables([expected] * 2)


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_csv_in_and_out(run, table):
    pyarrow.csv.write_csv(table, "t.csv")
    run("train t.csv --target y --ignore id -o new --n-estimators 5")
    run("predict new t.csv -o out.csv --keep id")
    ids, predictions = zip(*read_rows("out.csv")[1:], strict=True)
    assert list(ids) == table["id"].to_pylist()
    assert_array_equal(np.array(predictions, float), bc.load("m").predict(table))


def test_text_in_csv_output_is_never_a_formula(run, table):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1", "-5", "a=b", None]
    labels = pa.array(np.where(table["x"].to_numpy() > 0.5, "=yes", "=no"))
    bc.Booster(n_estimators=2).fit(table, labels, features="x").save("m")
    pq.write_table(pa.table({"=note": notes, "x": [-1.5] * 9}), "notes.parquet")
    run("predict m notes.parquet -o out.csv --keep =note x")
    header, *rows = read_rows("out.csv")
    assert header == ["'=note", "x", "prediction", "predicted_class"]
    assert [row[0] for row in rows] == [*("'" + note for note in notes[:6]), "-5", "a=b", ""]
    assert {(row[1], row[3]) for row in rows} == {("-1.5", "'=no")}


def test_offsets_and_added_rounds(run, table):
    run("train t.parquet --target y --offset x --ignore id --n-estimators 2 -o first")
    run("train t.parquet --target y --offset x --init-model first --n-estimators 2 -o new")
    model = bc.load("new")
    assert model.n_estimators_ == 4
    for flag, offset in [("", None), ("--offset 0", 0), ("--offset y", "y")]:
        run(f"predict new t.parquet -o out.parquet {flag}")
        assert_array_equal(pq.read_table("out.parquet")[0], model.predict(table, offset=offset))


def test_no_rows_give_a_header(run, table):
    pq.write_table(table[:0], "none.parquet")
    assert run("predict m none.parquet -o out.csv --keep id")["rows"] == 0
    assert read_rows("out.csv") == [["id", "prediction"]]


def test_evaluate_and_inspect(run, table, capsys):
    model = bc.load("m")
    assert run("evaluate m t.parquet") == model.evaluate(table)
    assert run("evaluate m t.parquet --target x --weight y") == model.evaluate(
        table, "x", weight="y"
    )
    facts = run("inspect m")
    assert facts["params"] == model.params_
    share = model.feature_importance()["town"]
    assert facts["features"]["town"] == {"type": "category", "importance": share}
    assert main(["inspect", "m"]) == 0
    assert "town  type category" in capsys.readouterr().out


def test_names_cannot_drive_the_terminal(table, capsys):
    bc.Booster(n_estimators=1).fit({"\x1b[2Jx": table["x"]}, table["y"]).save("m")
    main(["inspect", "m"])
    assert "\\x1b[2Jx" in capsys.readouterr().out


def test_inputs_are_never_overwritten(fail, table):
    Path("parts").mkdir()
    pq.write_table(table, "parts/a.parquet")
    Path("link.parquet").symlink_to("t.parquet")
    Path("model.csv").write_bytes(Path("m").read_bytes())
    for line in [
        "predict m t.parquet -o ./t.parquet",
        "predict m t.parquet -o link.parquet",
        "predict m parts -o parts/a.parquet",
        "predict m parts/*.parquet -o parts/a.parquet",
        "predict model.csv t.parquet -o model.csv",
        "train t.parquet --target y -o t.parquet",
        "train t.parquet --target y --valid parts -o parts/a.parquet",
        "train t.parquet --target y --init-model m -o m",
    ]:
        assert "also an input" in fail(line)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_late_failure_leaves_the_earlier_output(name, fail, table):
    pq.write_table(table.drop_columns("x"), "second.parquet")
    Path(name).write_text("earlier")
    assert "second.parquet" in fail(f"predict m t.parquet second.parquet -o {name}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("train t.parquet -o new", "required: --target"),
        ("train t.parquet --target yy -o new", "no column 'yy'"),
        ("train absent.csv --target y -o new", "absent.csv"),
        ("train t.parquet --target y -o absent/new", "folder is absent"),
        ("train t.parquet --target y -o new --eta 1", "'learning_rate'"),
        ("train t.parquet --target y -o new --num_leaves 3", "spelt --num-leaves"),
        ("train t.parquet --target y -o new --num-leaves many", "whole number"),
        ("train t.parquet --target y -o new --features y", "--ignore 'y'"),
        ("predict m t.parquet -o out.xlsx", ".parquet or .csv"),
        ("predict m t.parquet -o out.csv --keep absent", "which --keep names"),
        ("predict m t.parquet -o out.csv --n-jobs 0", "n_jobs must be"),
        ("evaluate t.parquet m", "not a boostcore model"),
        ("inspect absent", "No such file"),
        ("inspect m extra", "'extra' is not an option"),
    ],
)
def test_errors(line, message, fail):
    assert message in fail(line)


def test_an_interrupted_fit_is_saved_beside_the_output(table, monkeypatch, capsys):
    def interrupt(round, metrics):
        if round == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("boostcore._estimator.listed_callbacks", lambda _: [interrupt])
    earlier = Path("m").read_bytes()
    assert main(["train", "t.parquet", "--target", "y", "-o", "m"]) == 130
    assert "m.interrupted" in capsys.readouterr().err
    assert bc.load("m.interrupted").n_estimators_ == 3
    assert Path("m").read_bytes() == earlier


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "inspect"])
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--json" in capsys.readouterr().out


def test_as_a_program(tmp_path):
    command = [sys.executable, "-m", "boostcore", "inspect", tmp_path / "absent"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)


@pytest.mark.parametrize(
    ("method", "flag"), [("forest", "--oob-score"), ("adaboost", "--resample")]
)
def test_each_method_trains_with_its_own_flags(method, flag, tmp_path):
    data, model, out = (str(tmp_path / name) for name in ("data.parquet", "model", "out.parquet"))
    pq.write_table(pa.table({"x": np.arange(99), "y": np.arange(99) % 7 > 3}), data)
    assert main(["train", data, "--target", "y", "-o", model, flag]) == 2
    assert main(["train", data, "--target", "y", "-o", model, flag, "--method", method]) == 0
    assert main(["predict", model, data, "-o", out]) == 0
    assert type(bc.load(model)).__name__.lower() == method
    np.testing.assert_array_equal(pq.read_table(out)["prediction"], bc.load(model).predict(data))


def test_evaluate_can_leave_the_offset_out(run, table):
    model = bc.Booster(n_estimators=2).fit(table, "y", ignore="id", offset="x")
    model.save("m")
    assert run("evaluate m t.parquet --offset 0") == model.evaluate(table, offset=0)


def test_the_output_is_not_the_checkpoint(fail):
    assert "also the checkpoint" in fail("train t.parquet --target y --checkpoint ./c -o c")
