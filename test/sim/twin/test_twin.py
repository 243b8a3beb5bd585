from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from footage_files import info_message
from rig_bags import simulated_ticks, write_ticks
from scipy import signal
from virtual_rig import VirtualRig, as_message, trajectory

from ballplate_control.arm.driver_state import JOINTS
from ballplate_control.arm.preflight import check_arm, check_camera
from ballplate_control.arm.setpoint import Setpoint
from ballplate_control.arrays import limit_norm
from ballplate_control.controllers.factory import blueprint, make_controller
from ballplate_control.controllers.switch import Switch
from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.live_tracker import LiveTracker
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.identify.fit import identify
from ballplate_eval.score.scoring import score_bag
from ballplate_sim.domains import DOMAINS, Domain, draw
from ballplate_sim.rendering.camera import Camera
from ballplate_sim.twin.driver_model import PERIOD_S, Driver, Pendant
from ballplate_sim.twin.simulation import Twin
from ballplate_sim.twin.twin_graph import ARGUMENTS, twin_graph


@pytest.mark.parametrize(("lag_s", "swing_s"), [(0.25, 0.01), (0.1, 0.1), (0.12, 0.05)])
def test_the_twins_arm_is_as_late_and_springy_as_its_domain_says(lag_s, swing_s):
    twin = Twin(Rig(), draw(Domain(delay_s=0.1, lag_s=lag_s, swing_s=swing_s), 0), 30)
    home, angles = twin.driver.joints, []
    setpoint = Setpoint(home, 0.05, 1.8)
    for update in range(1000):
        if update % 17 == 0:
            twin.receive(
                as_message(JOINTS, setpoint.lead_to(home + 0.05, twin.time_s)), twin.time_s
            )
        twin.update()
        angles.append((twin.driver.joints - home)[0] / 0.05)
    expected = signal.step(([1], [swing_s**2, lag_s, 1]), T=np.arange(1, 951) * PERIOD_S)[1]
    assert angles == pytest.approx([0] * 50 + list(expected), abs=0.07)


@pytest.mark.parametrize("camera_hz", [15, 25, 40, 45, 50, 60, 120])
def test_any_steady_camera_gives_right_control_scores_and_fits(tmp_path, camera_hz):
    figure8 = Rig().changed({"reference": {"shape": "figure8", "size_m": 0.1, "period_s": 7}})
    rig = VirtualRig(figure8, camera_hz=camera_hz, camera_latency_s=0.1, noise_m=0.0005)
    rig.enable()
    error = np.sqrt(np.mean(rig.run(18)[150:] ** 2))
    assert error < 0.003
    write_ticks(tmp_path / "bag", rig.ticks[-540:]).close()
    found = identify(*read_bag(tmp_path / "bag")).domain
    assert found["gravity_scale"] == pytest.approx(1, rel=0.05)
    # Where the clock makes the ticks, a picture waits for half a frame on average.
    waiting_s = 0 if camera_hz % 30 == 0 else 0.5 / max(camera_hz, 30)
    assert found["camera_latency_s"] == pytest.approx(0.1 + waiting_s, abs=0.01)
    (row,), _ = score_bag(tmp_path / "bag", tmp_path / "score")
    assert row["settled_rmse_m"] == pytest.approx(error, abs=0.0007)


@pytest.mark.parametrize("slider", [100, 50])
def test_the_setpoint_never_jumps(slider):
    rig = VirtualRig(Rig().changed({"reference": {"shape": "square"}}))
    rig.twin.driver.pendant = Pendant(speed_slider=slider)
    rig.enable()
    rig.run(8)
    assert 0 < max(rig.jumps) < 0.005


def test_single_points_throw_the_setpoint_back_and_the_robot_ignores_it():
    driver = Driver(JOINTS, np.zeros(6), draw(Domain(), 0).values)
    for update in range(40):
        if update % 17 == 0:
            driver.receive(trajectory(JOINTS, [0.09] * 6))
        driver.update()
    assert "speed limit" in driver.popup


def test_a_change_of_controller_makes_no_jump():
    rig = VirtualRig(noise_m=0, camera_latency_s=0.05)
    rig.enable()
    rig.run(8)
    for name in ("pid", "mpc", "pid_robust", "adaptive", "residual"):
        rig.switch.select(blueprint(name, Rig()))
        assert rig.run(1.5).max() < 0.02
    commands = np.array([command[0] for _, _, command in rig.ticks[-226:]])
    assert np.abs(np.diff(commands, axis=0)).max() < 0.003


def test_it_balances_in_a_lab_and_finds_the_twins_latency():
    keys = dict(DOMAINS["lab"]) | {"camera_latency_s": 0.1, "noise_m": 0.001}
    rig = VirtualRig(Rig().changed({"reference": {"shape": "figure8"}}), **keys)
    rig.enable()
    assert np.sqrt(np.mean(rig.run(20)[300:] ** 2)) < 0.004
    assert rig.estimate.latency_s.item() == pytest.approx(0.1, abs=0.025)


def test_after_forgetting_it_learns_anew_and_keeps_the_ball():
    rig = VirtualRig(Rig().changed({"reference": {"shape": "circle"}}), camera_latency_s=0.1)
    rig.enable()
    rig.run(4)
    observer = rig.switch._controllers["residual"].observer
    rig.switch.forget()
    assert observer.step(rig.ticks[-1][1]).age_s.item() < 0.1
    assert rig.run(6)[-30:].max() < 0.01


def test_a_residual_that_is_started_late_ramps_in():
    ticks = [tick for _, tick, _ in simulated_ticks("circle", 1, controller="pid")]
    switch, pid = Switch(Rig(), 1, live=True), make_controller("pid", Rig(), 1)
    switch.select(blueprint("residual", Rig()))
    added = [np.abs(switch.step(t) - limit_norm(pid.step(t), 0.15)).max() for t in ticks]
    assert all(each <= 0.045 * 2**0.5 * n / 15 for n, each in enumerate(added, 1))
    assert max(added) > 0.02


def test_enabled_away_from_home_it_learns_from_what_the_arm_followed():
    rig = VirtualRig()
    rig.twin.driver.pendant = Pendant(program_running=False)
    rig.twin.driver.joints = rig.twin.driver.joints + 0.09 * np.eye(6)[0]
    rig.run(2)
    rig.twin.driver.pendant = Pendant()
    rig.run(0.2)
    rig.enable()
    rig.run(2.5)
    assert rig.estimate.lag_s.item() == pytest.approx(0.15, abs=0.05)


def time_constant(**pendant):
    """Of a step that is streamed at 30 Hz, in single points, to a quick arm."""
    driver = Driver(JOINTS, np.zeros(6), draw(Domain(lag_s=0.045), 0).values)
    driver.pendant = Pendant(**pendant)
    for update in range(1000):
        if update % 17 == 0:
            assert driver.receive(trajectory(JOINTS[::-1], [0, 0, 0, 0, 0, 0.02])) == ""
        driver.update()
        if driver.joints[0] > 0.02 * (1 - 1 / np.e):
            return update * PERIOD_S
    return np.inf


def test_the_driver_is_as_slow_as_its_settings_make_it():
    assert time_constant() == pytest.approx(0.15, abs=0.02)
    assert time_constant(interpolate_from_desired_state=True) < 0.09
    assert time_constant(speed_slider=50) == pytest.approx(0.28, abs=0.04)
    assert time_constant(speed_slider=0) == np.inf


@pytest.mark.parametrize(
    "message",
    [
        trajectory(JOINTS[:5], [1.0] * 5),
        trajectory(JOINTS, [1.0] * 6, velocities=[0.1] * 6),
        trajectory(JOINTS, []),
        SimpleNamespace(joint_names=list(JOINTS), points=[]),
    ],
)
def test_the_driver_rejects_what_the_real_one_does(message):
    driver = Driver(JOINTS, np.zeros(6), draw(Domain(), 0).values)
    assert driver.receive(message)
    driver.update()
    assert not driver.joints.any()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"arm": {"model": "ur3e"}, "plate": {"yaw_deg": 90}, "driver": {"tf_prefix": "left_"}},
        {"arm": {"model": "ur10e"}, "plate": {"yaw_deg": 180, "offset_m": [0.03, 0, 0.1]}},
    ],
)
def test_it_balances_on_a_table_one_degree_off_level(changes):
    rig = VirtualRig(Rig().changed(changes), tilt_bias_rad=np.radians(1))
    rig.enable()
    assert np.sqrt(np.mean(rig.run(12)[240:] ** 2)) < 0.005


def test_after_a_stop_and_a_jog_it_is_silent_until_homed_and_enabled():
    rig = VirtualRig()
    rig.enable()
    rig.run(1)
    sent, epoch, driver = rig.sent, rig.safety.epoch, rig.twin.driver
    driver.pendant = Pendant(program_running=False)
    rig.run(0.2)
    driver.joints = jogged = driver.joints + 0.3 * np.eye(6)[0]
    rig.run(0.2)
    driver.pendant = Pendant()
    rig.run(1)
    assert rig.sent == sent
    assert driver.joints == pytest.approx(jogged)
    with pytest.raises(UserError, match="shoulder_pan_joint"):
        rig.enable()
    rig.safety.home(rig.twin.time_s)
    rig.run(6)
    rig.enable()
    assert rig.safety.epoch != epoch
    assert rig.run(5)[-30:].max() < 0.01


def messages(camera, picture):
    lens = camera.model
    size = {"width": lens.width, "height": lens.height}
    info = info_message(lens)
    return info, SimpleNamespace(
        **size, encoding="bgr8", step=3 * lens.width, data=picture.tobytes()
    )


def through_pixels(rig, camera, frozen_after=np.inf):
    tracker, pictures = LiveTracker(rig.rig), []
    tracker.check_mount(True)

    def look(qpos, shift, tilt):
        pictures.append(
            camera.render(qpos, shift) if len(pictures) < frozen_after else pictures[-1]
        )
        info, image = messages(camera, pictures[-1])
        tracker.calibrate(info)
        detection = tracker.look(image, tilt)
        rig.problem = detection.problem
        return detection.position

    rig.look = look
    rig.enable()
    return rig.run(4)


@pytest.mark.parametrize("yaw", [90, 180, 270])
def test_it_balances_under_a_turned_camera(yaw):
    with closing(Camera(Rig().changed({"camera": {"yaw_deg": yaw}}))) as camera:
        assert through_pixels(VirtualRig(), camera)[-15:].max() < 0.012


@pytest.mark.parametrize("yaw", [90, 180, 270])
def test_a_turned_plate_is_stopped_and_the_setting_is_named(yaw):
    actual = Rig().changed({"plate": {"yaw_deg": yaw}})
    rig = VirtualRig(actual=actual)
    with closing(Camera(actual)) as camera:
        through_pixels(rig, camera)
    assert "set plate.yaw_deg to about" in rig.problem
    assert int(rig.problem.split()[-1]) == pytest.approx(yaw, abs=10)
    assert rig.safety.latch


def test_a_frozen_picture_is_a_camera_fault():
    rig = VirtualRig(Rig().changed({"reference": {"shape": "circle"}}))
    with closing(Camera(Rig())) as camera:
        through_pixels(rig, camera, frozen_after=20)
    assert "frozen" in rig.problem
    assert rig.safety.latch


@pytest.mark.parametrize("yaw", [0, 90, 180, -90])
def test_the_check_names_the_setting_for_a_turned_mounting(yaw):
    rig, tracker = VirtualRig(), LiveTracker(Rig())
    with closing(Camera(Rig().changed({"camera": {"yaw_deg": yaw}}))) as camera:
        info, image = messages(camera, camera.render(*rig.twin.scene()))
    assert "camera_info" in check_camera(rig.rig, tracker, image, [0, 0.033])[-1].text
    tracker.calibrate(info)
    findings = check_arm(rig.rig, rig.safety.driver, rig.twin.time_s)
    findings += check_camera(rig.rig, tracker, image, [0, 0.033])
    assert [each.name for each in findings if not each.passed] == (["mounting"] if yaw else [])
    matching = rig.rig.changed({"camera": {"yaw_deg": yaw}})
    assert all(each.passed for each in check_camera(matching, tracker, image, [0, 0.033]))


def test_the_twin_keeps_to_its_namespace_and_this_computer():
    defaults = {name: default for name, (default, _) in ARGUMENTS.items()}
    assert twin_graph(defaults).environment()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert twin_graph(defaults).environment()["ROS_DISCOVERY_SERVER"] == ""
    assert (
        "ROS_AUTOMATIC_DISCOVERY_RANGE"
        not in twin_graph(defaults | {"network": "true"}).environment()
    )
    with pytest.raises(UserError, match="needs a namespace"):
        twin_graph(defaults | {"namespace": "/"})
