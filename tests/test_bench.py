"""`python -m bench` on a user's own table."""

import json
import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from tests.tables import mixed


@pytest.fixture
def run_bench(checkout, tmp_path):
    """XGBoost is hidden, so that one peer is absent on any machine."""
    table, target = mixed("binary")
    pq.write_table(table.append_column("won", [target]), tmp_path / "games.parquet")
    (tmp_path / "xgboost.py").write_text("raise ModuleNotFoundError('No module named xgboost')")
    command = [sys.executable, "-m", "bench", "--data", tmp_path / "games.parquet"]
    quick = ["--rounds=10", "--repeats=1", "--threads=1", f"--out={tmp_path}"]
    return lambda *options: subprocess.run(
        [*command, *quick, *options],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )


def test_it_races_the_installed_peers_and_names_the_others(run_bench, tmp_path):
    pytest.importorskip("lightgbm")
    finished = run_bench("--target=won", "--engines", "lightgbm", "xgboost")
    assert finished.returncode == 0, finished.stderr
    assert "skipped xgboost: not installed" in finished.stdout
    ours, theirs = json.loads((tmp_path / "results.json").read_text())
    assert (ours["engine"], theirs["engine"]) == ("boostcore", "lightgbm")
    assert ours["loss"] == pytest.approx(theirs["loss"], rel=0.05)
    assert all(f"{result['loss']:.5g}" in finished.stdout for result in (ours, theirs))
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_an_absent_target_is_an_error_without_a_traceback(run_bench):
    finished = run_bench("--target=wno", "--engines", "boostcore")
    assert finished.returncode == 1
    assert finished.stderr.startswith("error: ") and "'wno'" in finished.stderr
