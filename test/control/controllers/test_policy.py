import numpy as np
import pytest
from analytic import RIG, tick_at

from ballplate_control.controllers.factory import blueprint, make_controller
from ballplate_control.controllers.policy import Policy, load_policy
from ballplate_control.errors import UserError

POLICY = load_policy()
FIRST, *REST = POLICY.layers
LAYOUT = POLICY.info.observation


def with_info(**changes):
    return Policy(POLICY.layers, POLICY.info.model_copy(update=changes)).to_bytes()


def flipped(data):
    return data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]


BAD = {
    "not a policy file, or damaged": POLICY.to_bytes()[:-100],
    "not a policy file": b"",
    "damaged": flipped(POLICY.to_bytes()),
    "policy format 2.*upgrade": with_info(format_version=2),
    "another observation.*no input wind": with_info(observation=[*LAYOUT[:-1], "wind"]),
    "each x before its y": with_info(observation=LAYOUT[::-1]),
    "not finite": Policy([(FIRST[0] * np.nan, FIRST[1]), *REST], POLICY.info).to_bytes(),
    "layer 0 has shape": Policy(REST, POLICY.info).to_bytes(),
    "outputs, not 2": Policy([FIRST], POLICY.info).to_bytes(),
}


@pytest.mark.parametrize("message", BAD)
def test_a_damaged_file_is_refused_with_the_reason(tmp_path, message):
    (tmp_path / "p.npz").write_bytes(BAD[message])
    with pytest.raises(UserError, match=message):
        load_policy(tmp_path / "p.npz")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"control": {"rate_hz": 60}}, "control.rate_hz = 30.0, not 60.0"),
        ({"pid": {"kd": 0.5}}, "pid.kd = 0.6, not 0.5"),
        ({"residual": {"bound": 0.5}}, "residual.bound = 0.3, not 0.5"),
    ],
)
def test_a_policy_for_another_rig_is_refused_naming_the_difference(changes, message):
    with pytest.raises(UserError, match=message):
        blueprint("residual", RIG.changed(changes), POLICY)


def test_a_lanes_action_does_not_depend_on_its_neighbours():
    observations = np.random.default_rng(0).normal(size=(37, len(LAYOUT)))
    assert (POLICY(observations)[11] == POLICY(observations[11:12])[0]).all()


def test_a_policy_gets_the_inputs_that_its_file_lists(tmp_path):
    listed = ["age_s", "tilt.x", "tilt.y"]
    layer = np.array([[0.0, 0], [1, 0], [0, -1]]), np.zeros(2)
    info = POLICY.info.model_copy(update={"observation": listed})
    (tmp_path / "p.npz").write_bytes(Policy([layer], info).to_bytes())
    controller = make_controller("residual", RIG, 1, load_policy(tmp_path / "p.npz"))
    command = controller.step(tick_at((0, 0), tilt=(0.05, 0.02)))
    assert command[0] == pytest.approx([0.045 * 0.5, -0.045 * 0.2])
