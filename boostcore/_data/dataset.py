"""A table that is binned once, for any number of fits."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from boostcore import _core
from boostcore._data.binning import Binning, bin_again, bin_for_training
from boostcore._data.codes import Codes, read_codes
from boostcore._data.derived import without_absent_levels
from boostcore._data.levels import code_bins
from boostcore._data.ordered import declared_levels
from boostcore._data.roles import ROLES, Roles, named_columns, read_roles, role_names, scoring_roles
from boostcore._data.schema import choose_schema, listed_names
from boostcore._data.sources import Source, open_source
from boostcore._progress import Verbosity, progress_bar
from boostcore._rules import MAX_BIN, N_JOBS, VERBOSE
from boostcore._spellings import hinting
from boostcore._types import Array
from boostcore.errors import ParameterError

DEFAULT_MAX_BIN = 255
# They never change a model, so only tests and benchmarks switch them off.
TECHNIQUES = {"pack": True, "skip": True}


def column_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a call's arguments that choose columns."""
    return {name: arguments.get(name) for name in (*ROLES, "features", "ignore", "categorical")}


class Dataset:
    """A table's bins, target and weights. Fitting never changes it.

    It takes the column arguments of `Booster.fit`, and `max_bin`. With `reference`, it is binned
    as that Dataset was and can serve as its `valid`; the target, weight, offset and query then
    default to the reference's columns.
    """

    _binning: Binning
    _roles: Roles
    _matrix: _core.Matrix
    _declared_levels: dict[str, Any]  # of ordered categories
    _codes: dict[int, Codes]  # of categories whose bins may leave levels out

    @hinting
    def __init__(
        self,
        data: Any,
        target: Any = None,
        *,
        weight: Any = None,
        offset: Any = None,
        query: Any = None,
        group: Any = None,
        time: Any = None,
        features: Any = None,
        ignore: Any = None,
        categorical: Any = None,
        max_bin: int | None = None,
        reference: "Dataset | None" = None,
        n_jobs: int | None = None,
        verbose: Verbosity = "auto",
    ) -> None:
        self._read(data, column_arguments(locals()), max_bin, reference, n_jobs, verbose)

    @classmethod
    def _with_source(cls, *arguments: Any, **options: Any) -> tuple["Dataset", Source]:
        """Takes the arguments of `_read`."""
        dataset = cls.__new__(cls)
        return dataset, dataset._read(*arguments, **options)

    def _read(
        self,
        data: Any,
        columns: dict[str, Any],
        max_bin: int | None,
        reference: "Dataset | None",
        n_jobs: int | None,
        verbose: Verbosity,
        **options: bool,
    ) -> Source:
        pool = _core.pool_for(N_JOBS.checked("n_jobs", n_jobs))
        verbose = VERBOSE.checked("verbose", verbose)
        self._layouts: dict[tuple[bool, float], _core.Layout] = {}
        if reference is None:
            max_bin = MAX_BIN.checked("max_bin", DEFAULT_MAX_BIN if max_bin is None else max_bin)
            return self._bin_afresh(data, columns, max_bin, pool, verbose, **options)
        if not isinstance(reference, Dataset):
            raise ParameterError(f"reference= takes a Dataset, not a {type(reference).__name__}.")
        for name, value in (columns | {"max_bin": max_bin}).items():
            if name not in ROLES and value is not None:
                raise ParameterError(
                    f"{name}= comes from the reference, so it cannot be given too."
                )
        self._binning = reference._binning
        schema, bins = self._binning.schema, self._binning.bins
        source = open_source(data, schema.text_names)
        self._roles = read_roles(source, data, scoring_roles(columns, reference._roles.names))
        with progress_bar(verbose, "Reading", len(bins), " columns") as progress:
            self._matrix = bin_again(
                source,
                schema.features,
                schema.locate(source),
                bins,
                self._roles.kept,
                pool,
                progress,
            )
        self._declared_levels = reference._declared_levels
        known = reference._codes
        self._codes = read_codes(source, schema, known, self._roles.kept, known)
        return source

    def _bin_afresh(
        self,
        data: Any,
        columns: dict[str, Any],
        max_bin: int,
        pool: _core.Pool,
        verbose: Verbosity,
        *,
        keeps_codes: bool = True,
        allows_copies: bool = False,
    ) -> Source:
        given, categorical = {role: columns[role] for role in ROLES}, columns["categorical"]
        listed = categorical if isinstance(categorical, list | tuple | set) else [categorical]
        source = open_source(data, {name for name in listed if isinstance(name, str)})
        categorical = listed_names(source, "categorical", categorical)
        taken = named_columns(role_names(source, given))
        schema = choose_schema(source, taken, columns["features"], columns["ignore"], categorical)
        self._roles = read_roles(source, data, given)
        with progress_bar(verbose, "Reading", len(schema.features), " columns") as progress:
            self._binning, self._matrix = bin_for_training(
                source,
                schema,
                self._roles,
                not allows_copies,
                categorical,
                max_bin,
                pool,
                progress,
            )
        self._declared_levels = declared_levels(source, schema.names)
        schema = self._binning.schema
        pooled = [
            index
            for index, feature in enumerate(schema.features if keeps_codes else ())
            if feature.categorical
            and feature.kind != "empty"
            and not self._roles.share.team.all(self._matrix.bins(index) > 0)
        ]
        self._codes = read_codes(source, schema, pooled, self._roles.kept, None)
        return source

    @property
    def feature_names(self) -> list[str]:
        return self._binning.schema.names

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and features. Rows of weight 0 are not counted."""
        return len(self), len(self._binning.bins)

    def __len__(self) -> int:
        return self._matrix.row_count

    def __repr__(self) -> str:
        return "<boostcore.Dataset of {:,} rows and {:,} features>".format(*self.shape)

    def __copy__(self) -> "Dataset":
        copied = Dataset.__new__(Dataset)
        vars(copied).update(vars(self))
        return copied

    def __reduce__(self) -> Any:
        raise TypeError("A Dataset cannot be pickled; make it again from its table.")

    def _layout(
        self,
        bundle: bool,
        conflict_rate: float,
        pool: _core.Pool,
        matrix: _core.Matrix | None = None,
    ) -> _core.Layout:
        """The rows as the learner reads them. The latest for its own matrix is kept for reuse."""
        options: dict[str, Any] = {"bundle": bundle, "conflict_rate": conflict_rate, **TECHNIQUES}
        peers = self._roles.share.peers()
        if matrix is not None and matrix is not self._matrix:
            return _core.Layout(matrix, peers, pool, **options)
        key = bundle, conflict_rate
        layout = self._layouts.get(key) or _core.Layout(self._matrix, peers, pool, **options)
        self._layouts = {key: layout}
        return layout

    def _codes_of(self, feature: int) -> Codes:
        return self._codes.get(feature) or Codes(
            self._binning.bins[feature], self._matrix.bins(feature)
        )

    def _level_order(self, feature: int) -> Array:
        """The positions of an ordered category's levels, lowest first."""
        name = self.feature_names[feature]
        if name not in self._declared_levels:
            raise ParameterError(
                f"monotone_constraints names {name!r}, a category whose levels have no one order. "
                "Make it an ordered category, with the same levels throughout, or a number."
            )
        bins = code_bins(self._declared_levels[name], self._binning.bins[feature])
        return np.array(list(dict.fromkeys(bins[bins > 0].tolist())), np.int64) - 1

    def _split(self, rows: Array, others: Array, pool: _core.Pool) -> tuple["Dataset", "Dataset"]:
        """Two sets of rows, each ascending. Levels that the first lacks are missing in both."""
        parts = copy.copy(self), copy.copy(self)
        matrices = [self._matrix.take(own, pool) for own in (rows, others)]
        bins, matrices = without_absent_levels(self._binning.bins, matrices, pool)
        binning = replace(self._binning, bins=bins)
        for part, own, matrix in zip(parts, (rows, others), matrices, strict=True):
            part._binning, part._roles, part._matrix = binning, self._roles.take(own), matrix
            part._codes = {
                f: codes._replace(rows=codes.rows[own]) for f, codes in self._codes.items()
            }
            part._layouts = {}
        return parts
