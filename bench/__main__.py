"""Times whole fits of boostcore and its peers, with the same settings, data and threads."""

import argparse
import contextlib
import dataclasses
import importlib.util
import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import boostcore as bc
from bench import accuracy, report, tables, targets
from bench.engines import ENGINE_GROUPS, ENGINES
from bench.problem import Problem
from bench.race import Race, Result


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--data", metavar="FILE", help="your own table, in place of the built-in ones")
    add("--target", metavar="COL", help="its target column")
    add("--objective", default="auto", choices=["auto", "squared_error", "binary", "multiclass"])
    add("--ignore", nargs="+", default=[], metavar="COL", help="its columns to leave out")
    add(
        "--tables",
        nargs="+",
        choices=["all", *tables.NAMES],
        metavar="NAME",
        help="all, or any of: " + ", ".join(tables.NAMES),
    )
    add("--tables-dir", type=Path, default=Path("datasets"), help="where the real tables are")
    add(
        "--engines",
        nargs="+",
        default=["peers", "others"],
        choices=[*ENGINE_GROUPS, *ENGINES],
        metavar="NAME",
        help="any of: " + ", ".join([*ENGINE_GROUPS, *ENGINES]),
    )
    add(
        "--accuracy",
        action="store_true",
        help="compare default settings, on a split for each repeat",
    )
    add("--rounds", type=positive, default=100)
    add("--leaves", type=positive, help="31 unless the table's name says otherwise")
    add("--repeats", type=positive, default=3)
    add("--threads", type=positive, default=bc.build_info()["threads"])
    add("--out", type=Path, default=Path("bench-results"), help="folder for the chart and JSON")
    arguments = parser.parse_args()
    if (arguments.data is None) != (arguments.target is None):
        parser.error("--data and --target go together")
    usual = accuracy.TABLES if arguments.accuracy else ("flights", "dense_1m")
    arguments.tables = arguments.tables or usual
    return arguments


def problems(arguments: argparse.Namespace) -> Iterator[Problem]:
    if arguments.data:
        yield tables.from_file(
            arguments.data, arguments.target, arguments.objective, arguments.ignore
        )
        return
    for name in tables.NAMES if "all" in arguments.tables else arguments.tables:
        try:
            yield tables.load(name, arguments.tables_dir)
        except FileNotFoundError as error:
            print(f"skipped {name}: there is no {error.filename}")


def run(arguments: argparse.Namespace) -> Iterator[list[Result]]:
    names = ["boostcore"] + [
        name for item in arguments.engines for name in ENGINE_GROUPS.get(item, [item])
    ]
    with contextlib.closing(Race(dict.fromkeys(names), arguments.threads)) as race:
        for problem in problems(arguments):
            problem = dataclasses.replace(problem, leaves=arguments.leaves or problem.leaves)
            rows, columns = len(problem.target[problem.split(0)[0]]), problem.features.shape[1]
            setting = f"{problem.objective}, {problem.leaves} leaves"
            print(f"\n{problem.name}: {rows:,} x {columns:,}, {setting}", flush=True)
            results = race.run(problem, arguments.repeats, arguments.rounds)
            report.print_table(results)
            for verdict in () if arguments.data else targets.judge(results):
                print(f"  {verdict}", flush=True)
            yield results


def main() -> None:
    arguments = parse_arguments()
    if arguments.accuracy:
        accuracy.compare_defaults(problems(arguments), arguments.repeats, arguments.threads)
        return
    print(
        f"{arguments.rounds} rounds, {arguments.threads} threads, {bc.build_info()['isa']}; "
        f"the median of {arguments.repeats} interleaved fits"
    )
    arguments.out.mkdir(parents=True, exist_ok=True)
    finished: list[list[Result]] = []
    for results in run(arguments):
        finished.append(results)
        records = [dataclasses.asdict(result) for table in finished for result in table]
        (arguments.out / "results.json").write_text(json.dumps(records, indent=1))
    ratios = [
        peer.seconds / results[0].seconds
        for results in finished
        if (peer := targets.fastest_peer(results))
    ]
    if len(ratios) > 1:
        claim = "speed over the fastest peer, geometric mean"
        mean = statistics.geometric_mean(ratios)
        print(f"\n{targets.Verdict(claim, mean, targets.OVER_FASTEST_PEER_ON_AVERAGE)}")
    if not importlib.util.find_spec("matplotlib"):
        print("\nskipped the chart: matplotlib is not installed")
    elif finished:
        report.draw_chart(finished, arguments.out / "chart.png")
        print(f"\nThe chart is in {arguments.out / 'chart.png'}")


if __name__ == "__main__":
    try:
        main()
    except bc.BoostcoreError as error:
        sys.exit(f"error: {error}")
