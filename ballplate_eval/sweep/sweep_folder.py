"""A sweep's folder, as it is read."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ballplate_control.controllers.factory import Classes, blueprint
from ballplate_control.controllers.policy import Policy, load_policy
from ballplate_control.errors import UserError, unknown
from ballplate_eval.benchmark.csv_files import read_episodes
from ballplate_eval.benchmark.episodes import episode_rows
from ballplate_eval.benchmark.plan import Batch, Plan
from ballplate_eval.benchmark.run_folder import EPISODES, REFERENCE, policy_copy
from ballplate_eval.benchmark.statistics import Comparison
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.runtime.files import replace_file
from ballplate_eval.sweep.grid import Axis, points, table_of
from ballplate_eval.sweep.variants import configured
from ballplate_sim.domains import Domain, draw

FORMAT_VERSION, SWEEP = 1, "sweep.json"


@dataclass(frozen=True)
class SweepFolder:
    """``info`` is the content of ``sweep.json``."""

    path: Path
    info: dict[str, Any]
    plan: Plan
    axes: list[Axis]

    @staticmethod
    def open(path: Path) -> "SweepFolder":
        """Read an existing sweep."""
        try:
            info = json.loads((path / SWEEP).read_bytes())
            if (version := info["format_version"]) > FORMAT_VERSION:
                raise UserError(f"{path} has sweep format {version}; upgrade ballplate to open it")
            settings = dict(info["plan"]["config"])
            # A point's name may be longer than one that a user can give to a domain.
            domains = {name: Domain(**keys) for name, keys in settings.pop("domains").items()}
            plan = Plan.model_validate(info["plan"] | {"config": settings})
            plan.config = plan.config.model_copy(update={"domains": domains})
            return SweepFolder(path, info, plan, [Axis(**axis) for axis in info["axes"]])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UserError(f"{path / SWEEP} is damaged") from None

    def save_info(self) -> None:
        """Write ``sweep.json``."""
        self.info["plan"]["baseline"] = self.plan.baseline
        replace_file(self.path / SWEEP, json.dumps(self.info, indent=1).encode())

    def comparison(self) -> Comparison:
        """Its episodes. Each point of the grid is a domain."""
        if not (self.path / EPISODES).exists():
            raise UserError(f"the sweep in {self.path} has not finished; repeat its command")
        return Comparison(
            read_episodes(self.path / EPISODES), self.plan.baseline_name, noun="points"
        )

    def with_axes(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of it, with a column for each axis that it lacks."""
        grid = pd.DataFrame.from_dict(table_of(self.axes, self.plan.config.control), orient="index")
        return table.join(grid.drop(columns=table.columns, errors="ignore"), on="domain")

    def policy(self, controller: str) -> Policy | None:
        """The copy of a residual's policy."""
        copy = policy_copy(self.path, controller)
        return load_policy(copy) if copy.exists() else None

    def simulate(
        self, domain: str, controller: str, seed: int, stored: pd.DataFrame, classes: Classes
    ) -> Trace:
        """An episode, run again. It is refused unless it comes out as its ``stored`` row says."""
        from ballplate_eval.benchmark.simulating import simulate

        self.plan.check_episode(domain, seed)
        rows = stored[(stored["domain"] == domain) & (stored["seed"] == seed)].set_index(
            "controller"
        )
        if controller not in rows.index:
            raise unknown("controller", controller, rows.index)
        bare = self.plan.config.model_copy(update={"domains": {}})
        config, copy = configured(bare, points(self.axes)[domain], classes), self.path / REFERENCE
        reference = str(copy) if copy.exists() else self.plan.reference
        batch = Batch(
            controller, reference, [domain], [draw(self.plan.config.domains[domain], seed)]
        )
        trace = simulate(
            batch, config, blueprint(controller, config, self.policy(controller), classes)
        )
        now, then = (
            float(episode_rows(batch, trace, config)[0]["rmse_m"]),
            rows["rmse_m"][controller],
        )
        if abs(now - then) > 1e-6:
            raise UserError(
                f"{controller} no longer does what it did in this sweep: its RMSE is now "
                f"{1000 * now:.3f} mm, not {1000 * then:.3f}. Its code, a library or the processor "
                "differs; choose other controllers"
            )
        return trace
