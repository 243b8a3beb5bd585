"""How well each controller does. Prints the tables of docs/results.md.

python benchmarks/quality.py [suites] [ablation] [fresh] [references] [beyond] [camera] [pushes]
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import yaml
from measure import ballplate, summary_of

from ballplate_control.controllers.policy import load_policy
from ballplate_sim.domains import LIMITS


def run(*arguments, domains=None):
    """Summary rows by controller, then domain."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if domains:
            (folder / "config.yaml").write_text(yaml.safe_dump({"domains": domains}))
            arguments += ("--config", folder / "config.yaml", "--domains", ",".join(domains))
        ballplate("benchmark", "--out", folder / "run", *arguments)
        cells = {}
        for row in summary_of(folder / "run"):
            cells.setdefault(row["controller"], {})[row["domain"]] = row
    return cells


def mean(rows):
    keys = ("drop_rate", "rmse_m", "settled_rmse_m", "tilt_rate_rms")
    return {key: np.mean([row[key] for row in rows.values()]) for key in keys}


def shown(row):
    return f"{100 * row['drop_rate']:.2f} / {1000 * row['rmse_m']:.1f} / {1000 * row['settled_rmse_m']:.1f}"


def line(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def table(cells, title, only_mean=False):
    line(title, *cells)
    for domain in [] if only_mean else next(iter(cells.values())):
        line(f"`{domain}`", *(shown(rows[domain]) for rows in cells.values()))
    line("mean", *(shown(mean(rows)) for rows in cells.values()))


def no_worse(cells):
    """The cells in which the residual drops more than its PID, and its worst RMSE ratio."""
    pairs = {name: (row, cells["residual"][name]) for name, row in cells["pid"].items()}
    more = [name for name, (pid, own) in pairs.items() if own["drop_rate"] > pid["drop_rate"]]
    ratio, name = max((own["rmse_m"] / pid["rmse_m"], name) for name, (pid, own) in pairs.items())
    print(f"more drops than pid in {more or 'none'}; worst RMSE ratio {ratio:.2f}, in {name}\n")


def suites():
    everyone = ("--controllers", "pid,pid_robust,adaptive,residual,mpc")
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            lambda suite: run(*everyone, "--suite", suite, "--episodes", 300),
            ("published", "rough"),
        )
    for cells in runs:
        table(cells, "300 episodes")
        for name, rows in cells.items():
            print(
                name,
                {key: f"{value:.4g}" for key, value in mean(rows).items()},
                {domain: f"{row['tilt_rate_rms']:.3f}" for domain, row in rows.items()},
            )


def ablation():
    """PPO without the observer. It is trained first, unless that has been done."""
    folder = Path("results/no_observer")
    if not folder.exists():
        ballplate("train", "--config", "config/no_observer.yaml", "--out", folder)
    chosen = ("--controllers", "residual", "--policy", folder / "policy.npz", "--episodes", 300)
    for suite in ("published", "rough"):
        cells = run(*chosen, "--suite", suite)
        table(cells, "No observer")
        print({name: f"{row['tilt_rate_rms']:.3f}" for name, row in cells["residual"].items()})


def fresh():
    for suite in ("published", "rough"):
        table(
            run("--suite", suite, "--episodes", 100, "--seed", 300), "seeds 300-399", only_mean=True
        )


def references():
    for name in ("square", "figure8", "hold"):
        cells = run("--reference", name, "--suite", "all", "--episodes", 30)
        table(cells, name, only_mean=True)
        no_worse(cells)


def beyond():
    """Each key in turn, past each end of its training range by 20 % of that range's width."""
    rigs = {}
    for key, (low, high) in load_policy().info.ranges.items():
        for end, value in ((low, low - 0.2 * (high - low)), (high, high + 0.2 * (high - low))):
            # Where that is no physical rig, 20 % of the value itself.
            value = value if value >= LIMITS[key][0] else 0.8 * end
            if value != end:
                rigs[f"{key} {value:.4g}"] = {key: value}
    cells = run("--episodes", 30, domains=rigs)
    table(cells, "beyond")
    no_worse(cells)


def camera():
    chosen = ("--controllers", "residual", "--episodes", 2, "--suite", "rough")
    cells = {
        "position": run(*chosen)["residual"],
        "camera": run(*chosen, "--sensing", "camera")["residual"],
        "camera, graph": run(*chosen, "--sensing", "camera", "--graph")["residual"],
    }
    table(cells, "2 episodes")
    ratios = [
        row["settled_rmse_m"] / cells["position"][name]["settled_rmse_m"]
        for name, row in cells["camera"].items()
    ]
    print(f"settled ratio {min(ratios):.2f} to {max(ratios):.2f}; graph equal: ", end="")
    print(
        [row["rmse_m"] for row in cells["camera"].values()]
        == [row["rmse_m"] for row in cells["camera, graph"].values()]
    )


def pushes():
    everyone = ("--controllers", "pid,pid_robust,adaptive,residual,mpc", "--episodes", 100)
    for name, rows in run(*everyone, domains={"pushed": {"push_m_s": 0.1}}).items():
        line(name, shown(rows["pushed"]), f"{rows['pushed']['recovery_s']:.2f} s")


if __name__ == "__main__":
    for part in (suites, ablation, fresh, references, beyond, camera, pushes):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
