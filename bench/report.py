"""Results as text and as a chart."""

import math
from pathlib import Path

from bench.engines import ENGINE_GROUPS, ENGINES
from bench.race import Result


def _our_seconds(results: list[Result]) -> float:
    return next((result.seconds for result in results if result.engine == "boostcore"), math.nan)


def print_table(results: list[Result]) -> None:
    print(f"  {'engine':20}{'seconds':>9}{'x boostcore':>13}{'held-out loss':>15}{'peak MB':>9}")
    for result in results:
        memory = "-" if result.peak_bytes is None else f"{result.peak_bytes / 1e6:,.0f}"
        notes = ["samples rows"] * (result.engine in ENGINE_GROUPS["sampling"])
        notes += ["other trees"] * (result.engine in ENGINE_GROUPS["others"])
        notes += ["did not learn"] * (not result.learned)
        print(
            f"  {result.engine:20}{result.seconds:9.3f}"
            f"{result.seconds / _our_seconds(results):13.2f}"
            f"{result.loss:15.5g}{memory:>9}  {', '.join(notes)}".rstrip()
        )


def draw_chart(tables: list[list[Result]], path: Path) -> None:
    """A row for each table, with each engine's time as a multiple of boostcore's."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

    figure = Figure(figsize=(9, 1.8 + 0.3 * len(tables)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="black", label="boostcore")
    for engine, marker in zip(list(ENGINES)[1:], "osD^v<>*PX", strict=True):
        points = [
            (result.seconds / _our_seconds(results), row)
            for row, results in enumerate(tables)
            for result in results
            if result.engine == engine and result.learned
        ]
        if points:
            axes.plot(*zip(*points, strict=True), marker, label=engine, alpha=0.85)
    labels = [f"{results[0].table} ({_our_seconds(results):.3g} s)" for results in tables]
    axes.set_yticks(range(len(tables)), labels, parse_math=False)
    axes.set_ylim(len(tables) - 0.5, -0.5)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("Time to fit, as a multiple of boostcore's on all rows")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)
