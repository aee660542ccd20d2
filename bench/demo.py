"""Trains on the flights table with early stopping, and times the fit beside LightGBM's."""

import contextlib
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import boostcore as bc
from bench import report, tables
from bench.race import Race
from datasets import FLIGHTS


def train_and_show(folder: Path) -> None:
    flights = pq.read_table(FLIGHTS)
    is_test = np.random.default_rng(0).random(len(flights)) < 0.2
    pq.write_table(flights.filter(~is_test), folder / "train.parquet")
    pq.write_table(flights.filter(is_test), folder / "test.parquet")
    print(
        f"Predicting arrival delay from {np.sum(~is_test):,} flights in a Parquet file.\n",
        flush=True,
    )

    start = time.perf_counter()
    model = bc.Booster(verbose=True).fit(folder / "train.parquet", target="target")
    seconds = time.perf_counter() - start

    ran = len(model.history_["rmse"])
    print(
        f"\nStopped early after {ran} rounds and kept the best {model.n_estimators_}, "
        f"in {seconds:.1f} s."
    )
    error = model.evaluate(folder / "test.parquet")["rmse"]
    spread = flights["target"].to_numpy()[is_test].std()
    print(
        f"Held-out RMSE on {is_test.sum():,} other flights: {error:.2f} minutes "
        f"(a constant has {spread:.2f})."
    )
    print("\nFeature importance (share of gain):")
    for name, share in list(model.feature_importance().items())[:10]:
        print(f"  {name:16}{share:6.1%}  {'#' * round(100 * share)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        train_and_show(Path(folder))
    print(
        "\nBeside LightGBM, with the same settings (100 rounds, 31 leaves, median of 3):",
        flush=True,
    )
    with contextlib.closing(Race(["boostcore", "lightgbm"], bc.build_info()["threads"])) as race:
        report.print_table(race.run(tables.from_file(FLIGHTS, "target"), repeats=3, rounds=100))


if __name__ == "__main__":
    main()
