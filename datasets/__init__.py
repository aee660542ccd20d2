"""Tables for benchmarks, tests and the demo."""

from pathlib import Path

FLIGHTS = Path(__file__).with_name("flights.parquet")
