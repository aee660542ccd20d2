"""The errors that boostcore raises."""


class BoostcoreError(Exception):
    """The base of all of boostcore's errors."""


class DataError(BoostcoreError, ValueError):
    """A table, column, target or weight cannot be used."""


class ParameterError(BoostcoreError, ValueError):
    """A parameter or argument is unknown, out of range, or at odds with another."""


class ModelFileError(BoostcoreError, ValueError):
    """A model file is damaged, is not a model, or cannot be reached."""


class ModelAccessError(ModelFileError, OSError):
    """The operating system refused to read or write a model file."""


class NotFittedError(BoostcoreError, AttributeError):
    """The model has not been fitted."""


class ClusterError(BoostcoreError, RuntimeError):
    """There is no Dask cluster to work on, or it keeps losing workers."""
