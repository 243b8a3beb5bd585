import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.errors import UserError
from ballplate_control.references.live import LiveReference, ReferenceSettings
from ballplate_control.rig import Rig
from ballplate_eval.console.drawing import drawn_path
from ballplate_eval.console.history import History, Sample
from ballplate_eval.console.wording import arm_state

RIG = Rig()
lines = st.lists(st.tuples(st.floats(-0.3, 0.3), st.floats(-0.3, 0.3)), min_size=2, max_size=12)


@given(lines, st.floats(0.02, 0.5), st.booleans())
def test_the_rig_takes_whatever_is_drawn(tmp_path, line, speed, closed):
    try:
        path = drawn_path(np.array(line + line[:closed]), speed, RIG)
    except UserError as error:
        assert "draw" in str(error)
        return
    (tmp_path / "a.csv").write_bytes(path.to_csv())
    LiveReference(RIG).change(ReferenceSettings(shape=str(tmp_path / "a.csv")))
    speeds = np.hypot(*np.diff(path.points, axis=0).T) / np.diff(path.times)
    assert speeds.max() <= speed * 1.001 and (path.is_loop or speeds[-1] < 0.03)


def test_a_shaky_circle_becomes_a_smooth_loop_at_the_asked_speed():
    angles = np.linspace(0, 6.2, 200)[:, None]
    shaky = 0.1 * np.hstack([np.cos(angles), np.sin(angles)]) + np.random.default_rng(0).normal(
        0, 0.001, (200, 2)
    )
    path = drawn_path(shaky, 0.05, RIG)
    assert path.is_loop and (path.points[0] == path.points[-1]).all()
    assert np.hypot(*path.points.T) == pytest.approx(0.1, abs=0.0015)
    assert path.times[-1] == pytest.approx(2 * np.pi * 0.1 / 0.05, rel=0.02)


def test_errors_allow_for_the_cameras_latency_and_are_kept_by_controller_until_the_path_changes():
    history, ticks = History(30), iter(np.arange(10_000) / 30)

    def run(offset, epoch="run_1", **labels):
        for _, t in zip(range(180), ticks, strict=False):
            history.add(Sample(t, 0.1 * (t - 0.11), offset, 0.1 * t, 0, 0, 0), 0.11, epoch, labels)
        return {
            name: round((each.squares / each.ticks) ** 0.5, 6)
            for name, each in history.scores.items()
        }

    run(0.004, controller="pid", path="a")
    run(0.5, "", controller="pid", path="a")
    assert run(0.001, controller="residual", scale=0.5, path="a") == {
        "pid": 0.004,
        "residual at 50 %": 0.001,
    }
    assert run(0.002, controller="pid", path="b") == {"pid": 0.002}
    for _ in range(2):
        run(0)
    assert len(history.samples) == 900


@pytest.mark.parametrize(
    ("arm", "expected"),
    [
        ("disabled; waiting for arm/enable", ("ready", "Ready. Press Enable.")),
        (
            "disabled; waiting for arm/enable, but the ball is not seen; estimator_node's diagnostics say why",
            ("waiting", "Not ready: the ball is not seen: too dark."),
        ),
        (
            "stopped: the robot's program was stopped. Call arm/enable to go on",
            (
                "stopped",
                "Stopped by itself: the robot's program was stopped. Press Enable to go on.",
            ),
        ),
        (
            "stopped: no fresh tilt/command of this epoch; is a controller running? Call arm/enable to go on",
            ("stopped", "Stopped by itself: no controller answers. Press Enable to go on."),
        ),
        ("active; ignored a tilt/command: it is odd", ("active", "Balancing.")),
    ],
)
def test_the_arms_state_is_in_plain_words(arm, expected):
    assert (
        arm_state({"arm_node": (False, arm), "estimator_node": (False, "ball lost: too dark")})
        == expected
    )
