"""The choice of instruction set and of the number of threads."""

import math
import os

import pytest

import boostcore as bc
from boostcore._core import machine


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, math.inf),
        ({"cpu.max": "max 100000"}, math.inf),
        ({"cpu.max": "150000 100000"}, 1.5),
        ({"pod/job/cpu.max": "400000 100000", "pod/cpu.max": "200000 100000"}, 2),
        ({"other/cpu.max": "100000 100000"}, math.inf),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
        ({"cpu/old/cpu.cfs_quota_us": "50000", "cpu/old/cpu.cfs_period_us": "100000"}, 0.5),
        ({"cpu/cpu.cfs_quota_us": "300000"}, math.inf),
    ],
)
def test_the_quota_is_the_tightest_of_the_control_groups(tmp_path, files, cores):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    tree["proc/self/cgroup"] = "5:cpuset:/other\n4:cpu,cpuacct:/old\n0::/pod/job"
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.cpu_quota(tmp_path) == cores


@pytest.mark.parametrize(
    ("quota", "variable", "n_jobs", "threads"),
    [
        (math.inf, "", None, 8),
        (math.inf, "", -1, 8),
        (2.5, "", None, 3),
        (0.1, "", None, 1),
        (math.inf, "3", None, 3),
        (math.inf, " 4,2", None, 4),
        (2, "64", None, 2),
        (math.inf, "0", None, 8),
        (math.inf, "many", None, 8),
        (1, "1", 5, 5),
    ],
)
def test_threads_fit_affinity_quota_and_environment(monkeypatch, quota, variable, n_jobs, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(machine, "cpu_quota", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert machine.thread_count(n_jobs) == threads


REPORT = """
    try:
        import boostcore
    except ValueError as error:
        print(type(error).__name__, error)
    else:
        print(*map(boostcore.build_info().get, ["isa", "threads"]))
"""


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("", f"{bc.build_info()['supported_isas'][-1]} 1"),
        ("portable", "portable 1"),
        ("mmx", "ParameterError BOOSTCORE_ISA=mmx cannot run"),
    ],
)
def test_the_environment_chooses_the_instruction_set(run_python, wanted, expected):
    assert run_python(REPORT, BOOSTCORE_ISA=wanted, OMP_NUM_THREADS="1").startswith(expected)
