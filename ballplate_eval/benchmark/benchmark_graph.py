"""The node graph that runs a benchmark. Standard library only, as in ``request``."""

import json
from dataclasses import asdict

from ballplate_control.controllers.registry import OWN_NODE, node_of
from ballplate_control.graphs.graph import (
    Graph,
    NodeSpec,
    check_controller_name,
    private_namespace,
    truth,
)
from ballplate_eval.benchmark.request import Request, split


def benchmark_graph(request: Request, report: bool = True) -> Graph:
    """The benchmark's nodes. Without ``report``, the caller concludes the run."""
    nodes: list[NodeSpec] = []

    def add(package: str, executable: str, **parameters: str | bool) -> None:
        count = sum(node.executable == executable for node in nodes)
        name = f"{executable}_{count + 1}" if count else executable
        parameters |= {"quiet": True, "config": request.config}
        nodes.append(NodeSpec(f"ballplate_{package}", executable, name, {**parameters}))

    def add_to_loop(executable: str, **parameters: str) -> None:
        add("control", executable, lock_step=True, **parameters)

    add("sim", "sim_node", sensing=request.sensing)
    add_to_loop("estimator_node", sensing=request.sensing)
    add_to_loop("reference_node")
    add_to_loop("pid_node", controller="pid")
    for name, file in request.policies().items():
        add_to_loop("residual_node", controller=name, policy=file)
    for name in split(request.controllers):
        check_controller_name(name, request.config)
        if name == OWN_NODE:
            add("eval", "bridge_node", lock_step=True, command=request.node)
        elif node_of(name) not in ("pid_node", "residual_node"):
            add_to_loop(node_of(name), controller=name)
    peers = ",".join(node.name for node in nodes)
    add("eval", "eval_node", request=json.dumps(asdict(request)), peers=peers, report=report)
    return Graph(private_namespace(), nodes, isolated=not truth("network", request.network))
