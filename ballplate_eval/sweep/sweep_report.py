"""The report of a sweep, from what its folder holds."""

from functools import partial

from ballplate_eval.benchmark.statistics import Comparison, mean_name
from ballplate_eval.config import differences
from ballplate_eval.report.page import Picture, worst_episodes, write_page, write_tables
from ballplate_eval.report.style import images
from ballplate_eval.report.tables import shown_metrics
from ballplate_eval.runtime.files import replace_file
from ballplate_eval.sweep.grid import as_run
from ballplate_eval.sweep.maps import Maps
from ballplate_eval.sweep.sweep_folder import SweepFolder
from ballplate_sim.domains import completed

_MAPPED = ("dropped", "settled_rmse_m", "rmse_m")


def write_sweep_report(sweep: SweepFolder, comparison: Comparison) -> None:
    """Write the tables, the maps and the page."""
    summary, plan = sweep.with_axes(comparison.summary), sweep.plan
    write_tables(sweep.path, comparison, summary)
    policies = {name: sweep.policy(name) for name in comparison.controllers}
    ranges = {name: completed(each.info.ranges) for name, each in policies.items() if each}
    maps = Maps(summary, as_run(sweep.axes, plan.config.control), ranges)
    both = images(partial(maps.draw, ["dropped", "rmse_m"]), ["png"])
    replace_file(sweep.path / "maps.png", both["png"])
    is_map, pictures = len(sweep.axes) > 1, {}
    notes = " Dashes: the edge of a policy's training range." * bool(ranges)
    for key, metric in ((k, m) for k in _MAPPED if (m := shown_metrics(comparison).get(k))):
        grey = " Grey: no episode counts." * (is_map and key != "dropped")
        pictures[mean_name(key)] = Picture(
            f"{metric.heading}.{grey}{notes}", partial(maps.draw, [key])
        )
        if summary["rmse_diff_m_pairs"].notna().any():
            doubt = (
                "Blue is better. Dots: the interval holds zero."
                if is_map
                else "Below zero is better."
            )
            pictures[f"{mean_name(key)}_difference"] = Picture(
                f"The paired difference from {comparison.baseline}. {doubt}{grey}",
                partial(maps.draw, [key], comparison.baseline),
            )
    first = plan.config.domains[plan.domains[0]]
    changes = differences(plan.config.model_copy(update={"domains": {"standard": first}}))
    fixed = changes.pop("domains", {}).get("standard", {})
    fixed = {key: value for key, value in fixed.items() if key not in (a.key for a in sweep.axes)}
    changes.pop("controllers", None)
    write_page(
        sweep.path,
        "sweep.html.jinja",
        comparison,
        pictures,
        info=sweep.info,
        plan=plan,
        missing=[name for name in plan.controllers if name not in comparison.controllers],
        worst=worst_episodes(sweep.path, comparison),
        controllers=sweep.info.get("controllers", plan.controllers),
        changes=changes | ({"at every point": fixed} if fixed else {}),
    )
