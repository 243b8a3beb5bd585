"""``report.html`` and ``summary.csv``, from what a run's folder holds."""

import base64
import shlex
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np
import yaml

from ballplate_control.arrays import Array
from ballplate_control.controllers.policy import load_policy
from ballplate_eval.benchmark.csv_rows import to_csv
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.results import Results
from ballplate_eval.benchmark.run_folder import EPISODES, SUMMARY, RunFolder, cell_name
from ballplate_eval.benchmark.statistics import by_cell, summarize
from ballplate_eval.config import differences
from ballplate_eval.report import figures
from ballplate_eval.report.tables import print_table, readable
from ballplate_eval.runtime.files import replace_file

#: A drawn path has at most about this many points.
PATH_POINTS = 300


def print_report(run: RunFolder) -> None:
    """Write the report, and print its table and path."""
    print_table(readable(write_report(run)))
    print(f"Report: {run.path / 'report.html'}")


def conclude(results: Results) -> None:
    """End a benchmark: report its finished cells, then raise if a controller failed."""
    if (results.path / EPISODES).exists():
        print_report(results)
    results.finish()


def write_report(run: RunFolder) -> list[Row]:
    """Write the summary, the figures and the page. Gives the summary."""
    order = {name: index for index, name in enumerate(run.plan.domains)}
    episodes = sorted(run.episodes(), key=lambda row: order.get(str(row["domain"]), len(order)))
    summary = summarize(episodes)
    replace_file(run.path / SUMMARY, to_csv(summary))
    colour = figures.colours(list(dict.fromkeys(str(row["controller"]) for row in summary)))
    images = _figures(run, summary, colour)
    (run.path / "figures").mkdir(exist_ok=True)
    for name, image in images.items():
        replace_file(run.path / "figures" / f"{name}.png", image)
    columns = readable(summary)
    worst = [_worst(run, rows) for rows in by_cell(episodes).values()]
    loader = jinja2.PackageLoader(__package__, ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html.jinja")
    changes = differences(run.plan.config)
    page = template.render(
        info=run.info,
        plan=run.plan,
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
        headings=columns,
        rows=list(zip(zip(*columns.values(), strict=True), worst, strict=True)),
        colour=colour,
        edge=round(500 * run.plan.config.plate.size_m),
        changes=yaml.safe_dump(changes, sort_keys=False, allow_unicode=True) if changes else "",
    )
    replace_file(run.path / "report.html", page.encode())
    return summary


def _figures(run: RunFolder, summary: Sequence[Row], colour: dict[str, str]) -> dict[str, bytes]:
    images = {"domains": figures.bars(summary, colour)}
    traces = {
        name: run.trace(None, name, run.plan.options.seed)
        for name in colour
        if run.trace_path(None, name).exists()
    }
    if traces:
        images["square"] = figures.paths(traces, colour, run.plan.config.control.rate_hz)
    files = {name: run.policy_path(name) for name in colour}
    if policies := {name: load_policy(path).info for name, path in files.items() if path.exists()}:
        images["training"] = figures.training(policies, colour)
    return images


def _worst(run: RunFolder, rows: Sequence[Row]) -> dict[str, Any]:
    """A cell's earliest drop, or else its largest RMSE."""
    row = max(rows, key=lambda row: (row["dropped"], -int(row["steps"]), row["rmse_m"]))
    domain, controller, seed = str(row["domain"]), str(row["controller"]), int(row["seed"])
    trace = run.trace(domain, controller, seed)
    replay = ["ballplate", "replay", str(run.path), f"--domain={domain}", f"--seed={seed}"]
    return row | {
        "anchor": cell_name(domain, controller),
        "ball": _points(trace.ball[:, 0]),
        "reference": _points(trace.reference[:, 0]),
        "command": shlex.join([*replay, "--out=worst.gif"]),
    }


def _points(path: Array) -> str:
    """An SVG polyline in millimetres, up to the path's last point."""
    seen = path[np.isfinite(path[:, 0])]
    thinned = seen[:: -max(1, len(seen) // PATH_POINTS)][::-1]
    return " ".join(f"{1000 * x:.0f},{-1000 * y:.0f}" for x, y in thinned.tolist())
