"""Turns the arguments of `fit` into Datasets and callbacks."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

from boostcore._data.dataset import Dataset
from boostcore.errors import DataError, ParameterError


def training_data(data: Any, columns: dict[str, Any], params: dict[str, Any]) -> Dataset:
    if not isinstance(data, Dataset):
        max_bin = None if params["max_bin"] == "auto" else params["max_bin"]
        return Dataset(
            data, **columns, max_bin=max_bin, n_jobs=params["n_jobs"], verbose=params["verbose"]
        )
    if given := [name for name, value in columns.items() if value is not None]:
        raise ParameterError(f"With a Dataset, {given[0]}= goes to the Dataset and not to fit().")
    return data


@contextlib.contextmanager
def errors_in_valid() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"In valid=: {error}") from error


def validation_data(valid: Any, train: Dataset, params: dict[str, Any]) -> Dataset | None:
    if isinstance(valid, Dataset) and valid._binning is not train._binning:
        raise DataError(
            "valid= was not binned as the training data was. "
            "Make it with Dataset(..., reference=train), or pass its table."
        )
    if valid is None or isinstance(valid, Dataset):
        return valid
    if isinstance(valid, list) and len(valid) == 1 and isinstance(valid[0], tuple):
        valid = valid[0]
    data, target = valid if isinstance(valid, tuple) and len(valid) == 2 else (valid, None)
    if isinstance(target, os.PathLike):
        data, target = valid, None  # two files, not a pair
    if target is None and "target" not in train._roles.names:
        raise ParameterError("The target was an array, so valid= must be a (data, target) pair.")
    with errors_in_valid():
        return Dataset(
            data, target, reference=train, n_jobs=params["n_jobs"], verbose=params["verbose"]
        )


def listed_callbacks(callbacks: Any) -> list[Any]:
    if callbacks is None:
        return []
    listed = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    if not all(map(callable, listed)):
        raise ParameterError("callbacks= takes functions, each called as f(round, metrics).")
    return listed
