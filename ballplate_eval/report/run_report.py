"""The report of a benchmark or a trial, from what its folder holds."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.controllers.policy import load_policy
from ballplate_eval.benchmark.plan import EXAMPLE_DOMAIN, EXAMPLE_REFERENCE
from ballplate_eval.benchmark.run_folder import RunFolder, cell_name, file_name, policy_copy
from ballplate_eval.benchmark.statistics import Comparison, mean_name
from ballplate_eval.config import differences
from ballplate_eval.report import figures
from ballplate_eval.report.page import Picture, worst_episodes, write_page, write_tables
from ballplate_eval.report.style import colours
from ballplate_eval.report.tables import all_rows, shown_metrics

#: A small picture of a path has at most about this many points.
PATH_POINTS = 300
#: The metrics that have a figure, beside a user's own, and what its caption adds.
_CHARTS = {
    "settled_rmse_m": "Once the start-up is over, in the episodes that kept the ball.",
    "dropped": "Episodes in which the ball left the plate.",
    "rmse_m": "With the start-up, which makes good controllers look alike, and up to any drop.",
}


def write_run_report(run: RunFolder, comparison: Comparison) -> None:
    """Write the tables, the figures and the page."""
    write_tables(run.path, comparison, comparison.summary)
    colour = colours(comparison.controllers)
    charts, episodes = _charts(comparison, colour), _episodes(run, comparison, colour)
    worst = worst_episodes(run.path, comparison)
    for (domain, controller), row in worst.items():
        trace = run.trace(domain, controller, row["seed"])
        row |= {"ball": _points(trace.ball[:, 0]), "reference": _points(trace.reference[:, 0])}
        row["anchor"] = cell_name(domain, controller)
    write_page(
        run.path,
        "run.html.jinja",
        comparison,
        charts | episodes | _training(run, colour),
        charts=list(charts),
        episodes=list(episodes),
        info=run.info,
        plan=run.plan,
        worst=worst,
        colour=colour,
        controllers={name: run.description(name) for name in run.plan.controllers},
        changes={k: v for k, v in differences(run.plan.config).items() if k != "controllers"},
    )


def _charts(comparison: Comparison, colour: Mapping[str, str]) -> dict[str, Picture]:
    rows, metrics = all_rows(comparison), shown_metrics(comparison)
    # A domain of the user's may have the name of an overall row.
    rows = rows.drop_duplicates(["domain", "controller"], keep="last")
    captions = _CHARTS | {name: f"Your metric {name}." for name in comparison.own_metrics}
    return {
        mean_name(key) if key in _CHARTS else f"metric_{file_name(key)}": Picture(
            caption, partial(figures.by_domain, rows, mean_name(key), metrics[key], colour)
        )
        for key, caption in captions.items()
        if key in metrics
    }


def _episodes(
    run: RunFolder, comparison: Comparison, colour: Mapping[str, str]
) -> dict[str, Picture]:
    """The run's first episode, and the example on the square unless that is the same."""
    plan, first, seed = run.plan, comparison.domains[0], run.plan.options.seed
    shown: dict[str, tuple[str, str | None]] = {"episode": (Path(plan.reference).name, first)}
    if (plan.reference, first) != (EXAMPLE_REFERENCE, EXAMPLE_DOMAIN):
        shown["square"] = EXAMPLE_REFERENCE, None
    pictures = {}
    for key, (reference, domain) in shown.items():
        present = [name for name in colour if run.trace_path(domain, name).exists()]
        if traces := {name: run.trace(domain, name, seed) for name in present}:
            pictures[key] = Picture(
                f"Reference {reference}, domain {domain or EXAMPLE_DOMAIN}, seed {seed}.",
                partial(figures.paths, traces, colour, plan.config.control.rate_hz),
            )
    return pictures


def _training(run: RunFolder, colour: Mapping[str, str]) -> dict[str, Picture]:
    files = {name: policy_copy(run.path, name) for name in colour}
    policies = {name: load_policy(path).info for name, path in files.items() if path.exists()}
    picture = Picture("Each policy's last run.", partial(figures.training, policies, colour))
    return {"training": picture} if policies else {}


def _points(path: Array) -> str:
    """An SVG polyline in millimetres, up to the path's last point."""
    seen = path[np.isfinite(path[:, 0])]
    thinned = seen[:: -max(1, len(seen) // PATH_POINTS)][::-1]
    return " ".join(f"{1000 * x:.0f},{-1000 * y:.0f}" for x, y in thinned.tolist())
