"""What a user asks of a benchmark, and the node graph that runs it.

Only the standard library is imported here: ``ros2 launch`` runs outside a virtual environment.
"""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from ballplate_control.graph import Graph, NodeSpec, private_namespace, truth

#: The default and description of each flag of ``ballplate benchmark``, and launch argument.
ARGUMENTS = {
    "out": ("", "A new folder for the results.  [default: results/DATE-TIME]"),
    "controllers": ("pid,residual", "Any of pid, pid_robust, residual, mpc, node, module:Class."),
    "domains": ("", "Domain names, separated by commas.  [default: all]"),
    "episodes": ("30", "Episodes a cell."),
    "seed": ("0", "The first episode's seed."),
    "reference": ("circle", "circle, square, figure8, hold, or a CSV file of waypoints."),
    "config": ("", "YAML file with the settings that you change."),
    "policy": ("shipped", "Policy files for 'residual', separated by commas."),
    "sensing": ("position", "position, or camera to close the loop through rendered images."),
    "lanes": ("540", "Most episodes that run at once. Results do not depend on it."),
    "threads": ("0", "Physics threads; 0 uses every core. Results do not depend on it."),
    "node": ("", "Command that starts your own ROS node, for the controller 'node'."),
    "network": ("false", "true lets other computers see the nodes."),
}
#: The name of the controller that a user's own node is, and its namespace below the graph's.
OWN_NODE = "node"


def split(names: str) -> list[str]:
    """A list that was typed with commas, without repeats."""
    return list(dict.fromkeys(name.strip() for name in names.split(",") if name.strip()))


@dataclass(frozen=True)
class Request:
    """The arguments as they were typed. ``plan.make_plan`` checks them."""

    out: str
    controllers: str
    domains: str
    episodes: str
    seed: str
    reference: str
    config: str
    policy: str
    sensing: str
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

    def graph(self) -> Graph:
        """The benchmark's nodes."""
        nodes: list[NodeSpec] = []

        def add(package: str, executable: str, **parameters: str) -> None:
            twins = sum(node.executable == executable for node in nodes)
            name = f"{executable}_{twins + 1}" if twins else executable
            shared: dict[str, str | bool] = {"lock_step": True, "config": self.config}
            nodes.append(
                NodeSpec(f"ballplate_{package}", executable, name, {**shared, **parameters})
            )

        add("sim", "sim_node", sensing=self.sensing)
        add("control", "estimator_node", sensing=self.sensing)
        add("control", "reference_node")
        add("control", "pid_node")
        for name, file in self.policies().items():
            add("control", "residual_node", controller=name, policy=file)
        for name in split(self.controllers):
            if name == "mpc" or ":" in name:
                add("control", "mpc_node" if name == "mpc" else "controller_node", controller=name)
            elif name == OWN_NODE:
                add("eval", "bridge_node", command=self.node)
        peers = ",".join(node.name for node in nodes)
        add("eval", "eval_node", request=json.dumps(asdict(self)), peers=peers)
        return Graph(private_namespace(), nodes, isolated=not truth("network", self.network))
