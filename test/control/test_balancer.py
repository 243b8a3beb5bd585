import re
from pathlib import Path

import numpy as np
import pytest
from analytic import RIG, closed_loop

from ballplate_control import Balancer
from ballplate_control.arrays import limit_norm
from ballplate_control.controllers.factory import make_controller
from ballplate_control.controllers.policy import SHIPPED
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", [*CONTROLLERS, "examples.my_controller:MyController"])
def test_it_gives_the_benchmarks_commands_within_the_limit(name):
    balancer, controller = Balancer(name, lanes=2), make_controller(name, RIG, 2)

    def step(tick):
        command = balancer.step(tick.measured, tick.tilt, tuple(vars(tick.reference).values()))
        assert (command == limit_norm(controller.step(tick), 0.15)).all()
        return command

    assert closed_loop(step, range(2), ticks=200)[0][-1].max() < 0.02


@pytest.mark.parametrize("target", [(0.05, 0), [[0.05, 0]], 3 * [(0.05, 0)]])
def test_a_target_may_be_given_once_or_for_each_lane(target):
    command = Balancer("pid", {"pid": {"kp": 1, "ki": 0}}, lanes=3).step([0, 0], [0, 0], target)
    assert command.tolist() == 3 * [[0.05, 0]]


def test_it_takes_files_and_can_start_afresh(tmp_path):
    (tmp_path / "rig.yaml").write_text("residual: {scale: 0.5}")
    balancer = Balancer(config=str(tmp_path / "rig.yaml"), policy=SHIPPED)
    first, second = (balancer.step([0.02, 0], [0, 0], [0, 0]) for _ in range(2))
    balancer.reset()
    assert balancer.step([0.02, 0], [0, 0], [0, 0]).tolist() == first.tolist() != second.tolist()
    assert balancer.rig.residual.scale == 0.5
    assert Balancer().step([np.nan, np.nan], [0, 0], [0.1, 0]).tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Balancer("lqr"), "unknown controller 'lqr'; valid: pid"),
        (lambda: Balancer(lanes=0), "lanes should be"),
        (lambda: Balancer(config={"pid": {"kp": 1}}), "trained for pid.kp = 0.7"),
        (lambda: Balancer("pid", policy=SHIPPED), "for the controller 'residual'"),
        (lambda: Balancer().step(0.1, [0, 0], [0, 0]), "measured should have shape (1, 2)"),
        (lambda: Balancer().step([0, 0], [np.nan, 0], [0, 0]), "plate_tilt should be finite"),
        (lambda: Balancer().step([0, 0], [0, 0], "centre"), "reference should be numbers"),
        (lambda: Balancer().step([0, 0], [0, 0], [np.zeros((1, 5, 2))] * 3), "shape (1, 7, 2)"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(UserError, match=re.escape(message)):
        call()


def test_the_manuals_example_balances():
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    (code,), names = (
        re.findall(r"```python\n(from ballplate_control import Bal.*?)```", page, re.S),
        {},
    )
    exec(code, names)
    assert names["ball"] == pytest.approx(np.array([[0.05, 0]]), abs=0.002)
