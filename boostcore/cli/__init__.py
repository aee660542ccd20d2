"""The `boostcore` command. Whatever goes wrong is one line on stderr."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from boostcore._wording import first_line
from boostcore.cli import arguments, report
from boostcore.errors import BoostcoreError, ParameterError

__all__ = ["main"]

FAILED, MISUSED, SIGNALLED = 1, 2, 128


def _say(kind: str, message: object) -> None:
    text = report.printable(arguments.with_flags(" ".join(str(message).splitlines())))
    print(f"boostcore: {kind}: {text}", file=sys.stderr)


def _run(words: Sequence[str] | None) -> None:
    options = arguments.parse(words)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say("warning", message)
        result = options.command(options)
    print(report.as_json(result) if options.json else report.as_text(result), flush=True)


def main(words: Sequence[str] | None = None) -> int:
    """Runs one command, and gives its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding, unlike the default of dying at once, removes temporary files.
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNALLED + number))
    try:
        _run(words)
    except KeyboardInterrupt as interrupt:
        _say("error", f"Interrupted. {interrupt}".strip())
        return SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        # Python flushes again at exit, which would complain about the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except BoostcoreError as error:
        _say("error", error)
        return MISUSED if isinstance(error, ParameterError) else FAILED
    except MemoryError:
        _say("error", "Out of memory.")
        return FAILED
    except Exception as error:
        _say("error", f"{type(error).__name__}: {first_line(error)}")
        return FAILED
    finally:
        signal.signal(signal.SIGTERM, handler)
    return 0
