"""What this process may use: an instruction set and a number of cores."""

import functools
import math
import os
from pathlib import Path
from typing import Any

from boostcore._core import _native
from boostcore.errors import ParameterError

# The files that hold a group's quota and period, in versions 2 and 1 of control groups.
QUOTA_FILES = [["{}/cpu.max"], ["cpu/{}/cpu.cfs_quota_us", "cpu/{}/cpu.cfs_period_us"]]


def choose_instruction_set() -> None:
    supported = list(_native.kernel_tables())
    wanted = os.environ.get("BOOSTCORE_ISA") or supported[-1]
    if wanted not in supported:
        raise ParameterError(
            f"BOOSTCORE_ISA={wanted} cannot run on this processor; "
            f"unset it or choose from {', '.join(supported)}"
        )
    _native.use_kernels(wanted)


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


@functools.cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The tightest limit, in cores, of this process's control group and those above it."""
    mount = root / "sys/fs/cgroup"
    groups = {Path()}
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":/")
        if not controllers or "cpu" in controllers.split(","):
            groups |= {Path(group), *Path(group).parents}
    limits = [math.inf]
    for folder in groups:
        for names in QUOTA_FILES:
            match [word for name in names for word in _words(mount / name.format(folder))]:
                case [quota, period] if quota.isdigit():
                    limits.append(int(quota) / int(period))
    return min(limits)


def thread_count(n_jobs: int | None = None) -> int:
    """`n_jobs`, or for None and -1 the cores that affinity, quota and OMP_NUM_THREADS allow."""
    if n_jobs is not None and n_jobs > 0:
        return min(n_jobs, _native.MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1, cpu_quota(), _native.MAX_THREADS]
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if asked.isdecimal() and int(asked):
        limits.append(int(asked))
    return math.ceil(min(limits))


def pool_for(n_jobs: int | None) -> _native.Pool:
    return _native.Pool(thread_count(n_jobs))


def build_info() -> dict[str, Any]:
    """The instruction set in use, those this processor supports, and the default thread count."""
    return {
        "isa": _native.kernels_in_use(),
        "supported_isas": list(_native.kernel_tables()),
        "threads": thread_count(),
    }
