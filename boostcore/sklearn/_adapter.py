"""scikit-learn's conventions for inputs, labels and fitted attributes, around one of our models."""

import dataclasses
from numbers import Integral
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from boostcore import _rules as rules
from boostcore._data.dataset import Dataset, column_arguments
from boostcore._estimator import Estimator
from boostcore._loss.losses import CLASS_OBJECTIVES, OWN_PARAMETERS
from boostcore._loss.metrics import likeliest_class
from boostcore._model.file_format import storable_labels
from boostcore._spellings import hinting
from boostcore._train.inputs import Inputs, errors_in_valid, listed_callbacks, training_data
from boostcore._types import Array, Floats
from boostcore._wording import some
from boostcore.errors import DataError, ParameterError
from boostcore.sklearn._inputs import checked_features, plain_target, validation_parts

_COLUMNS = rules.Rule("column names or positions", lambda value: True, lambda value: value, (None,))


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Adapter(BaseEstimator):  # type: ignore[misc]
    """The fitted boostcore model is `model_`."""

    _wraps: ClassVar[type[Estimator]]

    categorical: Annotated[
        Any, _COLUMNS, "More columns to treat as categories, beside text and category columns."
    ] = None

    def __post_init__(self) -> None:
        """scikit-learn checks parameters in `fit`."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _target(self, y: Any, *, reset: bool = False) -> Array:
        values: Array = check_array(
            plain_target(y), ensure_2d=False, input_name="y", estimator=self
        )
        is_several = values.ndim == 2 and self.__sklearn_tags__().target_tags.multi_output
        return values if is_several else np.asarray(column_or_1d(values, warn=True))

    def _parameters(self) -> dict[str, Any]:
        params: dict[str, Any] = self.get_params(deep=False)
        del params["categorical"]
        if not isinstance(params["random_state"], Integral):
            params["random_state"] = check_random_state(params["random_state"]).randint(2**31)
        return params

    def _fit(
        self,
        X: Any,
        y: Any,
        weight: Any,
        eval_set: Any,
        callbacks: Any,
        query: Any = None,
        **changed: Any,
    ) -> Self:
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        # If this fit fails, an earlier model must not be left beside its classes and columns.
        self.__dict__.pop("model_", None)
        data, target = checked_features(self, X, None), self._target(y, reset=True)
        model = self._wraps(**self._parameters() | changed)
        weight, query = (None if own is None else np.asanyarray(own) for own in (weight, query))
        columns = column_arguments(locals() | {"categorical": self.categorical})
        # scikit-learn's own tools fit on targets that copy a feature.
        train, _ = training_data(data, columns, model._checked(), allows_copies=True)
        valid = None if eval_set is None else self._valid(eval_set, train)
        try:
            model._fit_inputs(Inputs(train, valid), listed_callbacks(callbacks))
        finally:
            if model._model is not None:  # after Ctrl-C, the rounds so far
                self.model_: Any = model
        return self

    def _valid(self, eval_set: Any, train: Dataset) -> Dataset:
        X, y, *query = validation_parts(eval_set, 2 if train._roles.queries is None else 3)
        with errors_in_valid():
            return Dataset(
                checked_features(self, X, train._binning.schema),
                self._target(y),
                query=np.asanyarray(query[0]) if query else None,
                reference=train,
                n_jobs=self.n_jobs,
                verbose=False,
            )

    def _predict(self, call: str, X: Any) -> Any:
        check_is_fitted(self)
        self.model_.n_jobs = self.n_jobs
        return getattr(self.model_, call)(checked_features(self, X, self.model_._fitted.schema))

    @hinting
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None, callbacks: Any = None
    ) -> Self:
        """`eval_set` is one (X, y) pair to validate on, alone or in a list."""
        return self._fit(X, y, sample_weight, eval_set, callbacks)

    def predict(self, X: Any) -> Any:
        return self._predict("predict", X)

    def apply(self, X: Any) -> Any:
        """Each row's leaf in each tree."""
        return self._predict("predict_leaf", X)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the gain, in the order of the columns."""
        check_is_fitted(self)
        shares = self.model_.feature_importance()
        return np.array([shares[name] for name in self.model_.feature_names_])


class Regressor(RegressorMixin, Adapter):  # type: ignore[misc]
    def _parameters(self) -> dict[str, Any]:
        params = super()._parameters()
        if params["objective"] in (*CLASS_OBJECTIVES, "lambdarank"):
            raise ParameterError(f"A regressor cannot have objective={params['objective']!r}.")
        is_open = params["objective"] == "auto" and all(
            params.get(own) is None for own in OWN_PARAMETERS
        )
        return params | {"objective": "squared_error"} if is_open else params


class Classifier(ClassifierMixin, Adapter):  # type: ignore[misc]
    def _learned_classes(self) -> list[int]:
        """The model's classes, as positions in `classes_`."""
        labels = storable_labels(self.classes_).tolist()
        positions = {label: place for place, label in enumerate(labels)}
        return [positions[label] for label in self.model_.classes_.tolist()]

    def _for_every_class(self, learned: Floats, filler: float) -> Floats:
        """From a column for each of the model's classes to one for each of `classes_`."""
        columns = np.full((len(learned), len(self.classes_)), filler)
        columns[:, self._learned_classes()] = learned
        return columns

    def _target(self, y: Any, *, reset: bool = False) -> Any:
        labels = column_or_1d(
            check_array(plain_target(y), ensure_2d=False, dtype=None, input_name="y"), warn=True
        )
        check_classification_targets(labels)
        if reset:
            self.classes_ = np.unique(labels)
        elif unseen := np.setdiff1d(labels, self.classes_).tolist():
            raise DataError(f"y has the class {some(unseen)}, which training did not have.")
        if labels.dtype.kind in "biuf":
            return labels
        # As a category, so that text such as "1.5" is taken for a label.
        positions = np.searchsorted(self.classes_, labels)
        return pa.DictionaryArray.from_arrays(positions, storable_labels(self.classes_))

    def _parameters(self) -> dict[str, Any]:
        params = super()._parameters()
        if params["objective"] not in ("auto", *CLASS_OBJECTIVES):
            raise ParameterError(f"A classifier cannot have objective={params['objective']!r}.")
        if params["objective"] == "auto":
            params["objective"] = "binary" if len(self.classes_) <= 2 else "multiclass"
        return params

    def predict(self, X: Any) -> Any:
        likeliest = likeliest_class(self._predict("predict", X))
        return self.classes_[self._learned_classes()][likeliest]

    def predict_proba(self, X: Any) -> Floats:
        """A class whose rows all had weight 0 gets 0."""
        return self._for_every_class(self._predict("predict_proba", X), 0.0)
