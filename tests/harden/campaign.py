"""Runs numbered cases of one kind: `python -m tests.harden.campaign KIND FIRST COUNT`.

It prints the first cases of each fault, and how often each outcome came up.
"""

import argparse
import collections
import faulthandler
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

from tests.harden.fuzz_lightgbm_text import try_lightgbm_text
from tests.harden.fuzz_model_file import try_model_file
from tests.harden.guarantees import try_draw

KINDS = {"options": try_draw, "model-file": try_model_file, "lightgbm-text": try_lightgbm_text}
# For one case. Time is the processor's, so that a busy machine raises no alarm.
MOST_SECONDS, MOST_GROWTH = 60, 300 << 20
CASES_SHOWN = 2


def _peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _within_limits(attempt, number, folder):
    before = _peak_bytes()
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    outcome = attempt(number, folder)
    assert _peak_bytes() - before < MOST_GROWTH, "runaway allocation"
    return outcome


def _described(error):
    places = traceback.extract_tb(error.__traceback__)
    last = [place for place in places if "site-packages" not in place.filename][-1]
    return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"


def run(kind, first, count):
    """Whether all went well. A crash or a hang ends the process, with its traceback."""
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    warnings.filterwarnings("error", module="boostcore")
    outcomes = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        print(f"A crash or a hang leaves its case in {folder}", file=sys.stderr)
        for number in range(first, first + count):
            Path(folder, "number").write_text(str(number))
            try:
                outcomes[_within_limits(KINDS[kind], number, Path(folder))] += 1
            except Exception as error:
                outcomes[fault := _described(error)] += 1
                if outcomes[fault] <= CASES_SHOWN:
                    lines = [ascii(str(error))[:300], *getattr(error, "__notes__", ())]
                    print(f"Case {number}: {fault}", *lines, sep="\n  ", file=sys.stderr)
    print(*(f"{count} {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
    return set(outcomes) <= {"refused", "sound"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    sys.exit(not run(**vars(parser.parse_args())))
