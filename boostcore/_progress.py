"""Progress bars."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Literal

Verbosity = bool | Literal["auto"]

SECONDS_BEFORE_SHOWING = 1.0


class Progress:
    """Shows nothing unless `progress_bar` gave it a bar."""

    def update(self, steps: int = 1, note: str = "") -> None:
        pass


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextlib.contextmanager
def progress_bar(verbose: Verbosity, task: str, total: int | None, unit: str) -> Iterator[Progress]:
    if not (_is_watched() if verbose == "auto" else verbose):
        yield Progress()
        return
    from tqdm import tqdm

    delay = SECONDS_BEFORE_SHOWING if verbose == "auto" else 0
    with tqdm(desc=task, total=total, unit=unit, delay=delay, dynamic_ncols=True) as bar:

        class Shown(Progress):
            def update(self, steps: int = 1, note: str = "") -> None:
                bar.set_postfix_str(note, refresh=False)
                bar.update(steps)

        yield Shown()
