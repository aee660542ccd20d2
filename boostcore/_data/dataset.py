"""A table that is binned once, for any number of fits."""

from typing import Any

from boostcore import _core
from boostcore._data.binning import bin_again, bin_for_training
from boostcore._data.roles import read_roles, role_names
from boostcore._data.schema import choose_schema, listed_names
from boostcore._data.sources import open_source
from boostcore._progress import Verbosity, progress_bar
from boostcore._rules import MAX_BIN, N_JOBS, VERBOSE
from boostcore.errors import ParameterError

DEFAULT_MAX_BIN = 255
# They never change a model, so only tests and benchmarks switch them off.
TECHNIQUES = {"pack": True, "skip": True}


class Dataset:
    """A table's bins, target and weights. Fitting never changes it.

    It takes the column arguments of `Booster.fit`, and `max_bin`. With `reference`, it is binned
    as that Dataset was and can serve as its `valid`; the target and weight then default to the
    reference's columns.
    """

    def __init__(
        self,
        data: Any,
        target: Any = None,
        *,
        weight: Any = None,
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
        pool = _core.Pool(_core.thread_count(N_JOBS.checked("n_jobs", n_jobs)))
        verbose = VERBOSE.checked("verbose", verbose)
        given = {"target": target, "weight": weight, "group": group, "time": time}
        self._layouts: dict[tuple[bool, float], _core.Layout] = {}
        if reference is None:
            max_bin = MAX_BIN.checked("max_bin", DEFAULT_MAX_BIN if max_bin is None else max_bin)
            listed = categorical if isinstance(categorical, list | tuple | set) else [categorical]
            source = open_source(data, {name for name in listed if isinstance(name, str)})
            categorical = listed_names(source, "categorical", categorical)
            taken = role_names(source, given).values()
            schema = choose_schema(source, taken, features, ignore, categorical)
            self._roles = read_roles(source, data, given)
            with progress_bar(verbose, "Reading", len(schema.features), " columns") as progress:
                self._binning, self._matrix = bin_for_training(
                    source, schema, self._roles, categorical, max_bin, pool, progress
                )
            return
        if not isinstance(reference, Dataset):
            raise ParameterError(f"reference= takes a Dataset, not a {type(reference).__name__}.")
        inherited = {
            "features": features,
            "ignore": ignore,
            "categorical": categorical,
            "max_bin": max_bin,
        }
        if clash := [name for name, value in inherited.items() if value is not None]:
            raise ParameterError(
                f"{clash[0]}= comes from the reference, so it cannot be given too."
            )
        for role in ("target", "weight"):
            if given[role] is None:
                given[role] = reference._roles.names.get(role)
        self._binning = reference._binning
        source = open_source(data, self._binning.schema.text_names)
        self._roles = read_roles(source, data, given)
        schema, bins = self._binning.schema, self._binning.bins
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

    def __reduce__(self) -> Any:
        raise TypeError("A Dataset cannot be pickled; make it again from its table.")

    def _layout(self, bundle: bool, conflict_rate: float, pool: _core.Pool) -> _core.Layout:
        """The rows as the learner reads them. The latest is kept for the next fit."""
        layout = self._layouts.get((bundle, conflict_rate)) or _core.Layout(
            self._matrix, pool, bundle=bundle, conflict_rate=conflict_rate, **TECHNIQUES
        )
        self._layouts = {(bundle, conflict_rate): layout}
        return layout
