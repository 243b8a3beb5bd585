"""Tables to and from CSV."""

import math
from pathlib import Path

import pandas as pd
from numpy.lib import NumpyVersion

from ballplate_control.errors import UserError
from ballplate_eval.benchmark.metrics import METRICS
from ballplate_sim.domains import Domain

TEXT_COLUMNS = ("domain", "controller", "source", "policy", "gains", "path")
#: Every release has written these.
_ESSENTIAL = ("domain", "controller", "seed", "dropped", "steps", "rmse_m")
#: Before 3.1, pandas misreads a float's last digit unless it is asked not to.
_EXACT = {} if NumpyVersion(pd.__version__) >= "3.1.0" else {"float_precision": "round_trip"}


def to_csv(table: pd.DataFrame, header: bool = True) -> bytes:
    """Text that a spreadsheet would run gets a leading apostrophe. NaN is an empty cell."""
    quoted = {
        name: table[name].str.replace(r"^(?=[=+\-@'])", "'", regex=True)
        for name in table.columns.intersection(TEXT_COLUMNS)
    }
    return table.assign(**quoted).to_csv(index=False, header=header, lineterminator="\n").encode()


def read_episodes(path: Path, cell: int = 0) -> pd.DataFrame:
    """Stored episodes, with today's columns. With the size of a ``cell``, only whole ones.

    A metric that is newer than the file is empty, and a newer domain key has its default.
    """
    names = dict.fromkeys(_ESSENTIAL[:2], lambda text: text.removeprefix("'"))
    lines = path.read_bytes().count(b"\n") if cell else 0
    if cell and lines <= cell:
        return pd.DataFrame()
    try:
        table = pd.read_csv(
            path,
            nrows=(lines - 1) // cell * cell if cell else None,
            converters=names,
            keep_default_na=False,
            na_values=[""],
            **_EXACT,
        )
    except ValueError as error:
        raise UserError(f"{path} is damaged: {str(error).strip()}") from None
    if missing := [key for key in _ESSENTIAL if key not in table]:
        raise UserError(f"{path} is damaged: it lacks {', '.join(missing)}")
    for name in table.select_dtypes(exclude="number").columns.difference(list(names))[: len(table)]:
        raise UserError(f"{path} is damaged: {name} holds text")
    if table[list(_ESSENTIAL)].isna().any(axis=None):
        raise UserError(f"{path} is damaged: a row is incomplete")
    blank = dict.fromkeys(METRICS, math.nan) | {key: low for key, (low, _) in Domain()}
    if blank.keys() <= set(table):
        return table
    table = table.assign(**{key: value for key, value in blank.items() if key not in table})
    return table[list(dict.fromkeys([*_ESSENTIAL[:3], *blank, *table]))]
