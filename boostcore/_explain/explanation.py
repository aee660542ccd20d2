"""The result of `shap_values`."""

import importlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boostcore._data.schema import Schema
from boostcore._data.sources import open_source
from boostcore._explain.feature_values import read_features
from boostcore._types import Floats
from boostcore.errors import DataError


@dataclass(frozen=True, eq=False)
class Explanation:
    """A row's `values`, summed over the features, plus its base value, is its raw score."""

    values: Floats  # rows x features, x outputs if there are several
    base_values: Floats  # rows, x outputs if there are several
    feature_names: list[str]
    output_names: list[Any] | None  # the classes, quantiles or targets, if there are several
    _schema: Schema = field(repr=False)

    def to_shap(self, data: Any = None) -> Any:
        """As a `shap.Explanation`. With the same `data` again, plots show the rows' values."""
        try:
            shap = importlib.import_module("shap")
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "to_shap needs the shap package: pip install shap", name=error.name
            ) from error
        shown = {}
        if data is not None:
            source = open_source(data, self._schema.text_names)
            if source.row_count != len(self.values):
                raise DataError(
                    f"The table has {source.row_count:,} rows, but {len(self.values):,} were "
                    "explained. Pass the table that shap_values was given."
                )
            columns = list(read_features(self._schema, source, range(len(self.feature_names))))
            shown["data"] = np.column_stack([own.numbers for own in columns])
            if any(own.feature.categorical or own.feature.kind == "datetime" for own in columns):
                shown["display_data"] = np.column_stack([own.shown() for own in columns])
        return shap.Explanation(
            self.values,
            self.base_values,
            feature_names=self.feature_names,
            output_names=self.output_names and list(map(str, self.output_names)),
            **shown,
        )
