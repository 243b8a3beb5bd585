"""What a user asks of a benchmark.

Only the standard library is imported here: ``ros2 launch`` runs outside a virtual environment.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from ballplate_control.controllers.registry import CHOICES

#: The default and description of each flag of ``ballplate benchmark``, and launch argument.
ARGUMENTS = {
    "out": ("", "A new folder for the results.  [default: results/DATE-TIME]"),
    "controllers": ("pid,residual", f"Any of {', '.join(CHOICES)}, and the names in --config."),
    "baseline": ("", "What differences are taken from.  [default: pid, or else the first]"),
    "metrics": ("", "Metrics of your own, as module:function, separated by commas."),
    "domains": ("", "Domains or suites, separated by commas.  [default: the suite's]"),
    "suite": ("", "published, rough or all.  [default: published, and the domains of --config]"),
    "episodes": ("30", "Episodes a cell."),
    "seed": ("0", "The first episode's seed."),
    "reference": ("circle", "circle, square, figure8, hold, or a CSV file of waypoints."),
    "config": ("", "YAML file with the settings that you change."),
    "policy": ("shipped", "Policy files for 'residual', separated by commas."),
    "sensing": ("position", "position, or camera to close the loop through rendered images."),
    "signals": ("true", "false saves the space of each episode's signals: 67 kB an episode."),
    "lanes": ("540", "Most episodes that run at once. Results do not depend on it."),
    "threads": ("0", "Physics threads, in one process; 0 uses every core. Results are the same."),
    "node": ("", "Command that starts your own ROS node, for the controller 'node'."),
    "network": ("false", "true lets other computers see the nodes."),
}


def split(names: str) -> list[str]:
    """A list that was typed with commas, without repeats."""
    return list(dict.fromkeys(name.strip() for name in names.split(",") if name.strip()))


@dataclass(frozen=True)
class Request:
    """The arguments as they were typed. ``plan.make_plan`` checks them."""

    out: str
    controllers: str
    baseline: str
    metrics: str
    domains: str
    suite: str
    episodes: str
    seed: str
    reference: str
    config: str
    policy: str
    sensing: str
    signals: str
    lanes: str
    threads: str
    node: str
    network: str

    @classmethod
    def of(cls, **given: str) -> "Request":
        """The defaults with some changed."""
        return cls(**{name: default for name, (default, _) in ARGUMENTS.items()} | given)

    def policies(self) -> dict[str, str]:
        """Each residual's name and file; the shipped policy's file is empty."""
        files = split(self.policy) if "residual" in split(self.controllers) else []
        named: dict[str, str] = {}
        for file in files:
            path = Path(file).absolute()
            label = re.sub(
                r"[^\w.-]", "_", path.parent.name if path.stem == "policy" else path.stem
            )
            name = f"residual@{label}" if len(files) > 1 else "residual"
            name += f"-{len(named) + 1}" if name in named else ""
            named[name] = "" if file == "shipped" else file
        return named

    def controller_names(self) -> list[str]:
        """The controllers, with a residual for each policy."""
        groups = (
            self.policies() if name == "residual" else [name] for name in split(self.controllers)
        )
        return [name for group in groups for name in group]
