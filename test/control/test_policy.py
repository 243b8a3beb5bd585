import numpy as np
import pytest
from analytic import RIG

from ballplate_control.errors import UserError
from ballplate_control.observation import LAYOUT
from ballplate_control.policy import Policy, load_policy
from ballplate_control.residual import require_match

POLICY = load_policy()
FIRST, *REST = POLICY.layers


def with_info(**changes):
    return Policy(POLICY.layers, POLICY.info.model_copy(update=changes)).to_bytes()


def flipped(data):
    return data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]


BAD = {
    "not a policy file, or damaged": POLICY.to_bytes()[:-100],
    "not a policy file": b"",
    "damaged": flipped(POLICY.to_bytes()),
    "policy format 2.*upgrade": with_info(format_version=2),
    "another observation: age_s, wind": with_info(observation=[*LAYOUT[:-1], "wind"]),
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
        require_match(POLICY, RIG.changed(changes))


def test_a_lanes_action_does_not_depend_on_its_neighbours():
    observations = np.random.default_rng(0).normal(size=(37, len(LAYOUT)))
    assert (POLICY(observations)[11] == POLICY(observations[11:12])[0]).all()
