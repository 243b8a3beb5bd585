"""What the reports of runs and of sweeps share: their tables' files, and the page."""

import base64
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml
from matplotlib.figure import Figure

from ballplate_eval.benchmark.csv_files import to_csv
from ballplate_eval.benchmark.statistics import Comparison
from ballplate_eval.report.markup import to_latex, to_markdown
from ballplate_eval.report.style import images
from ballplate_eval.report.tables import MINUS, all_rows, readable
from ballplate_eval.report.verdict import table_note, verdict
from ballplate_eval.runtime.files import replace_file

PAGE = "report.html"


@dataclass(frozen=True)
class Picture:
    """A figure on the page."""

    caption: str
    draw: Callable[[], Figure]


def write_tables(folder: Path, comparison: Comparison, summary: pd.DataFrame) -> None:
    """Write the summary and the overall rows: as CSV, LaTeX and Markdown."""
    replace_file(folder / "summary.csv", to_csv(summary))
    replace_file(folder / "overall.csv", to_csv(comparison.overall))
    for name, rows in (("table", all_rows(comparison)), ("overall", comparison.overall)):
        table, note = readable(comparison, rows), table_note(comparison)
        replace_file(folder / f"{name}.tex", to_latex(table, note).encode())
        replace_file(folder / f"{name}.md", to_markdown(table, note).encode())


def write_page(
    folder: Path,
    template: str,
    comparison: Comparison,
    pictures: Mapping[str, Picture],
    **context: Any,
) -> None:
    """Write each figure as PNG and PDF, and the page that holds them."""
    (folder / "figures").mkdir(exist_ok=True)
    figures = {}
    for name, picture in pictures.items():
        files = images(picture.draw)
        for kind, content in files.items():
            replace_file(folder / "figures" / f"{name}.{kind}", content)
        figures[name] = {"caption": picture.caption, "png": base64.b64encode(files["png"]).decode()}
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters["yaml"] = lambda value: yaml.safe_dump(
        value, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    page = environment.get_template(template).render(
        verdict=verdict(comparison),
        note=table_note(comparison),
        minus=MINUS,
        noun=comparison.noun,
        overall=readable(comparison, comparison.overall),
        cells=readable(comparison, comparison.summary),
        figures=figures,
        **context,
    )
    replace_file(folder / PAGE, page.encode())


def worst_episodes(folder: Path, comparison: Comparison) -> dict[tuple[str, str], dict[Any, Any]]:
    """Each cell's earliest drop, or else its largest RMSE, with the command that replays it."""
    worst_first = comparison.episodes.sort_values(
        ["dropped", "steps", "rmse_m"], ascending=[False, True, False]
    )
    found = {}
    for row in (
        worst_first.drop_duplicates(["domain", "controller"]).sort_index().to_dict("records")
    ):
        words = ["ballplate", "replay", str(folder), f"--domain={row['domain']}"]
        command = shlex.join([*words, f"--seed={row['seed']}", "--out=worst.mp4"])
        found[row["domain"], row["controller"]] = row | {"command": command}
    return found
