"""Opens a saved model as the class that saved it."""

import os

from boostcore._model import storage
from boostcore.booster import Booster


def load(path: str | os.PathLike[str]) -> Booster:
    """Opens a file that `save` wrote. It never runs code from the file."""
    return Booster._holding(*storage.read(path), repr(os.fspath(path)))
