"""A package's public names, each imported when it is first used.

Launch files and ``ballplate --help`` import the packages, and must not need NumPy.
"""

import importlib
from collections.abc import Callable
from typing import Any


def lazy_names(package: str, **modules: str) -> Callable[[str], Any]:
    """The package's ``__getattr__``, for names in these modules of it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{modules[name]}"), name)

    return find
