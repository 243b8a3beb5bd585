import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.arm.kinematics import ArmSettings, Kinematics
from ballplate_control.arrays import limit_norm
from ballplate_control.geometry import PlateSettings, rotation_from_tilt, tilt_from_rotation

tilts = st.tuples(st.floats(-0.15, 0.15), st.floats(-0.15, 0.15)).map(lambda t: np.array([t]))
UR5E = Kinematics(ArmSettings(), PlateSettings())


@pytest.mark.parametrize(
    ("model", "tool0"),
    [
        ("ur3e", (-0.29855, -0.13105, 0.4875)),
        ("ur5e", (-0.4919, -0.1333, 0.6871)),
        ("ur10e", (-0.6914, -0.17415, 0.90995)),
    ],
)
def test_the_flange_is_at_its_published_place_and_points_up(model, tool0):
    pose = np.linalg.inv(
        Kinematics(ArmSettings(model=model), PlateSettings(offset_m=(0, 0, 0))).base
    )
    assert pose[:3, 3] == pytest.approx(tool0, abs=1e-6)
    assert pose[:3, 2] == pytest.approx([0, 0, 1])


@given(tilts)
def test_a_tilt_is_the_exponential_of_its_rotation_vector(tilt):
    x, y = -tilt[0, 1], tilt[0, 0]
    skew = np.array([[0, 0, y], [0, 0, -x], [-y, x, 0]])
    series = np.linalg.matrix_power(np.eye(3) + skew / 2**26, 2**26)
    assert rotation_from_tilt(tilt)[0] == pytest.approx(series, abs=1e-7)
    assert tilt_from_rotation(rotation_from_tilt(tilt)) == pytest.approx(tilt, abs=1e-12)


@given(st.lists(st.floats(-3, 3), min_size=6, max_size=6))
def test_the_jacobian_matches_finite_differences(angles):
    joints = np.array([angles])
    pose, moved = UR5E.plate_pose(joints)[0], UR5E.plate_pose(joints + 1e-7 * np.eye(6))
    turn = moved[:, :3, :3] @ pose[:3, :3].T
    twist = np.hstack([moved[:, :3, 3] - pose[:3, 3], turn[:, [2, 0, 1], [1, 2, 0]]]) / 1e-7
    assert UR5E.jacobian(joints)[0] == pytest.approx(twist.T, abs=1e-5)


@given(tilts, st.sampled_from(["ur3e", "ur5e", "ur10e"]), st.sampled_from([0, 90, 200]))
def test_the_plate_turns_about_its_own_centre(tilt, model, yaw):
    plate = PlateSettings(yaw_deg=yaw, offset_m=(0.02, 0, 0.1))
    kinematics = Kinematics(ArmSettings(model=model), plate)
    pose = kinematics.plate_pose(kinematics.solve(tilt))
    assert pose[0, :3, 3] == pytest.approx(np.zeros(3), abs=1e-8)
    assert pose[:, :3, :3] == pytest.approx(rotation_from_tilt(tilt), abs=1e-8)


def test_a_long_chain_of_solutions_does_not_drift():
    joints = UR5E.home
    for tilt in np.random.default_rng(0).uniform(-0.1, 0.1, (200, 1, 2)):
        joints = UR5E.solve(tilt, joints)
    assert UR5E.solve(np.zeros((1, 2)), joints)[0] == pytest.approx(UR5E.home, abs=1e-7)


def test_a_users_table_gives_the_same_arm():
    custom = ArmSettings(model="custom", dh=ArmSettings().table().tolist())
    assert Kinematics(custom, PlateSettings()).base == pytest.approx(UR5E.base)


@given(st.floats(-10, 10), st.floats(-10, 10))
def test_the_limit_keeps_the_direction_and_short_vectors_bits(x, y):
    vector = np.array([[x, y]])
    limited = limit_norm(vector, 0.15)
    assert np.linalg.norm(limited) == pytest.approx(min(np.hypot(x, y), 0.15))
    assert limited[0, 0] * y == pytest.approx(limited[0, 1] * x, abs=1e-12)
    assert np.hypot(x, y) > 0.149 or (limited == vector).all()
