"""DuckDB databases that can each reach one private folder, and nothing else.

Starting one costs more than parsing a small file, so they are used again. An idle one has no
folder, tables or threads, and so is safe to fork with.
"""

import contextlib
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

MOST_IDLE = 4
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,  # the same names hold other bytes next time
    "threads": 1,
    "async_threads": 0,
}


def quoted(text: object) -> str:
    """An SQL string. Bound parameters would do, but DuckDB imports pandas to read them."""
    return "'" + str(text).replace("'", "''") + "'"


class QueryError(Exception):
    """With DuckDB's message."""


@contextlib.contextmanager
def _querying() -> Iterator[None]:
    import duckdb

    try:
        yield
    except (duckdb.Error, OSError) as error:  # Arrow passes a stream's errors on as OSError
        raise QueryError(error) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB swallows the signal's own exception
            raise KeyboardInterrupt from None
        raise


class Database:
    def __init__(self, folder: Path) -> None:
        import duckdb

        self.folder = folder
        with _querying():
            self._connection = duckdb.connect(config=SETTINGS | {"temp_directory": str(folder)})
        self.run(
            f"SET allowed_directories = [{quoted(folder)}]; SET enable_external_access = false;"
            "SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET Calendar = 'gregorian';"
            "SET enable_optimizer = false;"  # it takes longer than it saves
            "SET max_streaming_buffer_size = '64MB'"  # with less, threads wait for each other
        )

    def run(self, query: str) -> list[tuple[Any, ...]]:
        with _querying():
            return list(self._connection.execute(query).fetchall())

    def stream(self, query: str, rows: int) -> Iterator[pa.RecordBatch]:
        with _querying(), self._connection.sql(query).to_arrow_reader(rows) as reader:
            yield from reader

    def close(self) -> None:
        self._connection.close()


_idle: deque[Database] = deque(maxlen=MOST_IDLE)


def _take_idle() -> Database | None:
    """Making its folder again fails if a forked process, or anyone else, has taken the name."""
    with contextlib.suppress(IndexError, OSError):
        database = _idle.pop()
        if database.folder.parent == Path(tempfile.gettempdir()):
            database.folder.mkdir(mode=0o700)
            return database
    return None


@contextlib.contextmanager
def private_database() -> Iterator[Database]:
    """With an empty folder, which is removed afterwards."""
    database = _take_idle()
    folder = database.folder if database else Path(tempfile.mkdtemp(prefix="boostcore-"))
    try:
        database = database or Database(folder)
        yield database
        database.run("SET threads = 1")
    except BaseException:
        if database:
            database.close()
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    _idle.append(database)
