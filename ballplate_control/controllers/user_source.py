"""Finding the source of a user's controller, so that results can keep it."""

import ast
import inspect
import linecache
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from ballplate_control.controllers.user_class import module_name


def origin(made_by: Any) -> Any:
    """The user's own class or function, inside any ``functools.partial`` or adapter."""
    while not inspect.isclass(made_by) and hasattr(made_by, "func"):
        made_by = made_by.func
    return made_by if hasattr(made_by, "__qualname__") else type(made_by)


def source_files(made_by: Any, use: str = "") -> dict[str, bytes]:
    """By relative path: its module or its notebook cells, and what they import of the user's own.

    ``use`` is the ``module:Class`` that it was loaded by, if it was.
    """
    own = origin(made_by)
    name = module_name(use) if use else own.__module__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if not (file.endswith(".py") and Path(file).is_file()):
        cells = "\n".join("".join(linecache.getlines(cell)) for cell in _cells(own))
        return {"notebook.py": cells.encode()} if cells.strip() else {}
    path = Path(file).absolute()
    root = path.parents[name.count(".") + (path.name == "__init__.py")]
    # Beside an installed package lie all the other libraries.
    within = name.partition(".")[0] if root.name in ("site-packages", "dist-packages") else ""
    found, waiting = dict[str, bytes](), [path]
    while waiting:
        relative = (path := waiting.pop()).relative_to(root)
        if path.is_file() and str(relative) not in found:
            found[str(relative)] = text = path.read_bytes()
            for words in _imports(text, ".".join(relative.parts[:-1])):
                if within in ("", words[0]) and not words[0].startswith("ballplate_"):
                    module = root.joinpath(*words)
                    waiting += [module.with_suffix(".py"), module / "__init__.py"]
    return dict(sorted(found.items()))


def _cells(own: Any) -> list[str]:
    """Where a function, or a class's methods, were typed."""
    members = [each for kind in getattr(own, "__mro__", ()) for each in vars(kind).values()]
    typed = [each for each in (own, *members) if inspect.isfunction(each)]
    return list(
        dict.fromkeys(f.__code__.co_filename for f in typed if f.__module__ == own.__module__)
    )


def _imports(text: bytes, package: str) -> Iterator[list[str]]:
    """The dotted names that a file may import, as words."""
    try:
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                words = resolve_name("." * node.level + (node.module or ""), package).split(".")
                yield from (words, *([*words, alias.name] for alias in node.names))
    except (SyntaxError, ImportError):
        return  # then Python cannot have run it either
