"""`pyarrow.compute`, loaded on first use. It takes as long to import as pyarrow itself."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    found = globals()[name] = getattr(importlib.import_module("pyarrow.compute"), name)
    return found
