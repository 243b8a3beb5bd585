from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.errors import UserError
from ballplate_control.geometry import PlateSettings
from ballplate_control.references.live import EpisodeRequest, LiveReference, ReferenceSettings
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.resampling import resampled
from ballplate_control.references.shapes import SHAPES, References
from ballplate_control.references.waypoints import read_waypoints
from ballplate_control.rig import Rig
from ballplate_control.tick import PREVIEW_S

PLATE = PlateSettings()


@given(st.sampled_from(list(SHAPES)), st.integers(0, 1000), st.floats(0.01, 20))
def test_velocity_and_acceleration_are_the_derivatives(name, seed, time):
    before, after = (
        References(SHAPES[name], [seed]).preview(np.array([time + h])) for h in (0, 1e-7)
    )
    assert (after.position - before.position) / 1e-7 == pytest.approx(before.velocity, abs=1e-5)
    assert (after.velocity - before.velocity) / 1e-7 == pytest.approx(before.acceleration, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "start", "eighth"),
    [
        ("circle", (0.1, 0), (0.1 / 2**0.5, 0.1 / 2**0.5)),
        ("square", (0.1, 0), (0.1, 0.1)),
        ("figure8", (0, 0), (0.1 / 2**0.5, 0.05)),
    ],
)
def test_each_shape_starts_and_turns_as_the_protocol_says(name, start, eighth):
    position = SHAPES[name].at(np.array([[0.1, 8.0]]), np.array([[0.0, 1.0, 8.0]]))[0, 0]
    assert position == pytest.approx(np.array([start, eighth, start]))


def test_draws_fill_their_ranges():
    draws = np.array([SHAPES["circle"].draw(seed) for seed in range(500)])
    assert draws.min(axis=0) == pytest.approx([0.03, 5], rel=0.05)
    assert draws.max(axis=0) == pytest.approx([0.1885, 15], rel=0.01)


def write(tmp_path, text):
    (tmp_path / "path.csv").write_bytes(text.encode())
    return tmp_path / "path.csv"


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y,Remarks\n0,0,0,start\n2,0.1,-0.05\n",
        "\ufeffT_S,X_M,Y_M\r\n0,0,0\r\n\r\n2,1e-1,-5e-2\r\n,,\r\n",
        "My path;;\n\nTime (s);X (m);Y (m)\n0;0;0\n2,0;0,1;-0,05\n",
        "event,time_sec,x_mm,y_mm\n0,0,0,0\n1,2,100,-50\n",
        "Elapsed time [milliseconds],X in metres,Y (centimeters),z\n0,0,0,1\n2000,0.1,-5,1\n",
        "frame,found,x_m,y_m,t_s\n0,0,,,0\n1,1,0,0,1\n2,0,,,2\n3,1,0.1,-0.05,3\n",
        "y_mm\tx_mm\tt_ms\n0\t0\t1000\n-50\t100\t3000",
        '"t", "x", "y",\n# a note\n0, 0, 0,\n2, "0,1", -0.05,\n',
    ],
)
def test_waypoints_as_people_save_them(tmp_path, text):
    times, points = read_waypoints(write(tmp_path, text), 0.2)
    assert times == pytest.approx([0, 2])
    assert points == pytest.approx(np.array([[0, 0], [0.1, -0.05]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n0,0\n0.3,0", "line 3: off the plate"),
        ("x,y\n0,nan", "line 2: y should be a finite number"),
        ("x,y\n0", "line 2: y should be a finite number"),
        ("x,y\n0,1,0,2", "more values than columns"),
        ("x,y,x\n0,0,0", "duplicate column 'x'"),
        ("tiem,x,y\n0,0,0", "unknown column 'tiem'"),
        ("event,timestamp,x,y\n0,0,0,0", "unknown column 'timestamp'"),
        ("t,x,y\n1,0,0\n1,0,0", "line 3: t must increase"),
        ("t,x,y\n0,0,0\n0.01,0.1,0", "limit of 1.0 m/s"),
        ("0,0\n0.1,0", "no header"),
        ("x,y\n", "no waypoints"),
    ],
)
def test_bad_waypoints_are_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=r"path\.csv") as error:
        read_waypoints(write(tmp_path, text), 0.2)
    assert message in str(error.value)


@pytest.mark.parametrize("other", [("z_mm", "0"), ("Height", "3"), ("name", "start"), ("#", "1")])
def test_a_column_that_cannot_be_the_time_is_ignored(tmp_path, other):
    text = "x_mm,y_mm,{0}\n0,0,{1}\n50,0,{1}\n".format(*other)
    times, points = read_waypoints(write(tmp_path, text), 0.2)
    assert (times.tolist(), points.tolist()) == ([0, 0.625], [[0, 0], [0.05, 0]])


@pytest.mark.parametrize(
    ("rows", "x_at_5_s"), [("0,0\n0.08,0\n0,0", 0.08), ("0,0\n0,0\n0.04,0", 0.04)]
)
def test_a_closed_path_repeats_and_an_open_one_stays(tmp_path, rows, x_at_5_s):
    shape = find_shape(str(write(tmp_path, "x,y\n" + rows)), PLATE)
    preview = References(shape, [0]).preview(np.array([0.25]), np.array([0.0, 4.75]))
    assert preview.position[0, :, 0] == pytest.approx([0.02, x_at_5_s])
    assert preview.velocity[0, 0] == pytest.approx([0.08, 0])


changes = st.builds(
    ReferenceSettings,
    shape=st.sampled_from(list(SHAPES)),
    size_m=st.floats(0, 0.18),
    target=st.tuples(st.floats(-0.18, 0.18), st.floats(-0.18, 0.18)),
)


@given(st.lists(st.tuples(changes, st.integers(0, 40)), min_size=1, max_size=5))
def test_live_changes_never_jump_or_leave_the_margin(sequence):
    live, time, points = LiveReference(Rig()), 0.0, []
    live.change(ReferenceSettings())
    live.restart(np.array([0.22, np.nan]))
    for settings, ticks in sequence:
        with suppress(UserError):  # too quick for the tilt limit
            live.change(settings)
        for _ in range(ticks):
            time += 1 / 30
            points.append(live.preview(time).position[0, 0])
    assert np.abs(points).max(initial=0) <= 0.1885 + 1e-9
    assert np.abs(np.diff(np.reshape(points, (-1, 2)), axis=0)).max(initial=0) < 0.025


def test_a_blend_has_true_derivatives_and_ends_on_the_new_path():
    live = LiveReference(Rig())
    live.change(ReferenceSettings(shape="circle"))
    live.restart(np.array([0.0, 0.05]))
    before, after = live.preview(0.3), live.preview(0.3 + 1e-7)
    assert (after.position - before.position) / 1e-7 == pytest.approx(before.velocity, abs=1e-5)
    assert (after.velocity - before.velocity) / 1e-7 == pytest.approx(before.acceleration, abs=1e-5)
    assert live.preview(2.5).position[0, 0] == pytest.approx([0, 0.08])


def test_a_live_target_outside_the_margin_is_refused():
    with pytest.raises(UserError, match=r"target reaches 0\.2 m"):
        LiveReference(Rig()).change(ReferenceSettings(target=(0, -0.2)))


@pytest.mark.parametrize("shape", ["circle", "figure8", "square"])
def test_a_live_path_that_needs_too_much_tilt_is_refused(shape):
    with pytest.raises(UserError, match="make it slower or smaller"):
        LiveReference(Rig()).change(ReferenceSettings(shape=shape, size_m=0.15, period_s=2.5))


def test_a_blend_that_would_need_too_much_tilt_takes_longer():
    live = LiveReference(Rig())
    live.change(ReferenceSettings(target=(0.18, 0.18), blend_s=0.5))
    live.restart(np.array([-0.18, -0.18]))
    needed = [np.linalg.norm(live.preview(t / 30).acceleration[0, 0]) / 5.886 for t in range(90)]
    assert 0.06 < max(needed) < 0.115
    assert live.preview(3).position[0, 0] == pytest.approx([0.18, 0.18])


def test_an_episode_on_the_rig_is_the_benchmarks_and_ends_by_itself():
    live = LiveReference(Rig())
    live.change(ReferenceSettings())
    live.restart(np.zeros(2))
    live.preview(4)
    live.run_episode(EpisodeRequest(episode_seed=7, episode_s=10))
    expected = References(SHAPES["circle"], [7]).preview(np.array([3.0]), PREVIEW_S).position
    assert live.preview(7).position == pytest.approx(expected)
    live.preview(14)
    assert not live.preview(20).position.any()


@pytest.mark.parametrize("times", [np.linspace(0, 2, 41), np.linspace(-0.3, 1.5, 12)])
@pytest.mark.parametrize("with_velocity", [False, True])
def test_a_reference_with_other_times_is_resampled(times, with_velocity):
    def circle(t):
        return 0.1 * np.column_stack([np.cos(t), np.sin(t)])

    preview = resampled(
        times, circle(times), circle(times + np.pi / 2) if with_velocity else None, None
    )
    assert preview.position[0] == pytest.approx(circle(PREVIEW_S), abs=1e-4)
    assert preview.velocity[0] == pytest.approx(circle(PREVIEW_S + np.pi / 2), abs=1e-3)
    assert preview.acceleration[0] == pytest.approx(-circle(PREVIEW_S), abs=0.01)
