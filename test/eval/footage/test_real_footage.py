"""Footage as people have it, in ``track``, ``calibrate`` and the live tracker alike."""

import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import footage_files as files
import numpy as np
import pandas as pd
import pytest
from backports import zstd
from commands import invoke, refuse, succeed
from drawn import Stage, lens
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ballplate_control.rig import Rig
from ballplate_control.vision.live_tracker import LiveTracker

BALL, WIDE = (0.1, -0.05), lens("plumb_bob")
FRAME = Stage(WIDE).frame(BALL)
RECTIFIED = replace(lens(), K=np.array([[640, 0, 470], [0, 640, 275], [0, 0, 1.0]]))
TOPICS = {
    "/cam/image_raw/compressed": [files.jpeg_message(FRAME)] * 2,
    "/cam/camera_info": [files.info_message(WIDE)],
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files.write_camera_info(tmp_path / "ost.yaml", WIDE)


def tracked(*arguments):
    succeed("track", *arguments, "--out", "ball.csv")
    return pd.read_csv("ball.csv")


def assert_at(table, rows, places=BALL):
    assert table[["x_m", "y_m"]].values == pytest.approx(
        np.broadcast_to(places, (rows, 2)), abs=0.0005
    )


def sensor(kind):
    """The topic, the frame as OpenCV makes it of the sensor's, and its camera_info."""
    large = lens("plumb_bob", 1080)
    whole = Stage(large).frame(BALL) if kind in ("binned", "both") else None
    half = {"dsize": None, "fx": 0.5, "fy": 0.5, "interpolation": cv2.INTER_AREA}
    match kind:
        case "rectified":
            frame = cv2.undistort(FRAME, WIDE.K, WIDE.distortion, None, RECTIFIED.K)
            return "image_rect_color", frame, files.info_message(WIDE, RECTIFIED)
        case "raw, with a P":
            return "direct/image_raw", FRAME, files.info_message(WIDE, RECTIFIED)
        case "binned":
            return "image_raw", cv2.resize(whole, **half), files.info_message(large, binning=2)
        case "cropped":
            return (
                "image_raw",
                FRAME[20:520, 200:840],
                files.info_message(WIDE, roi=(200, 20, 500, 640)),
            )
        case "both":
            info = files.info_message(large, binning=2, roi=(400, 40, 1000, 1280))
            return "image_raw", cv2.resize(whole[40:1040, 400:1680], **half), info
    return (
        "image_raw",
        FRAME,
        files.info_message(replace(WIDE, distortion=np.pad(WIDE.distortion, (0, 3)))),
    )


@pytest.mark.parametrize(
    "kind", ["rectified", "raw, with a P", "binned", "cropped", "both", "eight numbers"]
)
def test_the_whole_of_camera_info(tmp_path, kind):
    topic, frame, info = sensor(kind)
    image = files.image_message(frame)
    files.write_bag(tmp_path / "bag", {f"/cam/{topic}": [image], "/cam/camera_info": [info]})
    assert_at(tracked("bag"), 1)
    assert "x +100 mm, y -50 mm" in succeed("calibrate", "bag", "--config", "rig.yaml")
    live = LiveTracker(Rig(), f"/cam/{topic}")
    live.calibrate(info)
    assert live.look(image).position == pytest.approx(BALL, abs=0.0005)


def test_a_file_of_rectified_frames_says_so_in_the_settings(tmp_path):
    cv2.imwrite("f.png", sensor("rectified")[1])
    with (tmp_path / "ost.yaml").open("a") as file:
        file.write(f"projection_matrix: {{data: {sensor('rectified')[2].p.tolist()}}}")
    (tmp_path / "rig.yaml").write_text("tracker: {rectified: always}")
    assert_at(tracked("f.png", "--camera-info", "ost.yaml", "--config", "rig.yaml"), 1)


def write(path, topics, mode=None, storage="MCAP", more=()):
    bag = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if mode:
        bag.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with bag:
        for topic, kind, definition in more:
            bag.write(
                bag.add_connection(topic, kind, msgdef=definition, rihs01="RIHS01_" + 64 * "0"),
                0,
                b"\0\1\0\0",
            )
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = bag.add_connection(topic, kind, typestore=files.STORE)
            for index, message in enumerate(messages):
                bag.write(connection, index * 10**8, files.STORE.serialize_cdr(message, kind))
    return path


@pytest.mark.parametrize(
    ("mode", "storage"),
    [("MESSAGE", "SQLITE3"), ("FILE", "SQLITE3"), ("FILE", "MCAP"), ("STORAGE", "MCAP")],
)
@pytest.mark.parametrize("named_by", ["folder", "file", "folder without metadata"])
def test_a_compressed_bag(tmp_path, mode, storage, named_by):
    bag = write(tmp_path / "bag", TOPICS, mode, storage)
    if named_by == "folder without metadata":
        (bag / "metadata.yaml").unlink()
    table = tracked(next(bag.glob("bag.*")) if named_by == "file" else bag)
    assert_at(table, 2)
    assert list(table.t_s) == [0, 0.1]


def test_other_topics_need_not_be_readable(tmp_path):
    event = (
        "/arm/enable/_service_event",
        "std_srvs/srv/Trigger_Event",
        "service_msgs/ServiceEventInfo info\nTrigger_Request[<=1] request",
    )
    depth = {"/cam/depth/image_rect_raw": TOPICS["/cam/image_raw/compressed"]}
    assert_at(
        tracked(
            write(
                tmp_path / "bag",
                TOPICS | depth,
                more=[event, ("/odd", "my/msg/Odd", "@ not a definition")],
            )
        ),
        2,
    )


@pytest.mark.parametrize("converted", [False, True])
def test_a_ros_1_bag_has_its_stamps_times(tmp_path, converted):
    store = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(tmp_path / "a.bag") as bag:
        for topic, messages in TOPICS.items():
            kind = messages[0].__msgtype__
            connection = bag.add_connection(topic, kind, typestore=store)
            for index, message in enumerate(messages):
                fields = {k.upper() if len(k) == 1 else k: v for k, v in vars(message).items()}
                stamp = store.types["builtin_interfaces/msg/Time"](
                    1_700_000_000, 40_000_000 * index
                )
                fields["header"] = store.types["std_msgs/msg/Header"](index, stamp, "camera")
                bag.write(
                    connection, 1 + index, store.serialize_ros1(store.types[kind](**fields), kind)
                )
    if converted:
        subprocess.run(
            [sys.executable, "-m", "rosbags.convert", "--src", "a.bag", "--dst", "b"], check=True
        )
    table = tracked("b" if converted else "a.bag")
    assert_at(table, 2)
    assert list(table.t_s) == [0, 0.04]


def test_a_split_bag_is_read_whole_and_a_missing_part_is_named(tmp_path):
    bag = write(tmp_path / "bag", TOPICS)
    (bag / "bag_1.mcap.zstd").write_bytes(zstd.compress((bag / "bag.mcap").read_bytes()))
    shutil.move(bag / "bag.mcap", bag / "bag_0.mcap")
    (bag / "metadata.yaml").write_text(
        "rosbag2_bagfile_information: {relative_file_paths: [bag_0.mcap, bag_1.mcap.zstd]}"
    )
    assert_at(tracked(bag), 4)
    (bag / "bag_1.mcap.zstd").unlink()
    assert "bag_1.mcap.zstd" in refuse("track", bag, "--out", "b.csv")


PLACES = np.linspace(BALL, (0.1, -0.035), 16)


def film(name, times_ms, options=None):
    with av.open(name, "w", options=options or {}) as container:
        stream = container.add_stream(
            "libx264", 30, options={"crf": "16", "g": "8", "preset": "veryfast"}
        )
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = (
            960,
            540,
            "yuv420p",
            Fraction(1, 1000),
        )
        for place, time_ms in zip(PLACES, times_ms, strict=True):
            frame = av.VideoFrame.from_ndarray(Stage(WIDE).frame(place), "bgr24")
            frame.pts = time_ms
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return name


def test_a_video_of_variable_rate_gives_its_times_and_then_serves_as_a_reference(tmp_path):
    times_ms = np.cumsum([0, *8 * [33], *7 * [200]]).tolist()
    table = tracked(film("a.mkv", times_ms), "--camera-info", "ost.yaml")
    assert_at(table, 16, PLACES)
    assert list(1000 * table.t_s) == pytest.approx(times_ms)
    chosen = ("--controllers", "pid", "--domains", "standard", "--episodes", 1, "--out", "run")
    succeed("benchmark", "--reference", "ball.csv", *chosen)
    assert pd.read_csv("run/episodes.csv").reference_period_s[0] == pytest.approx(
        times_ms[-1] / 1000
    )


def test_a_video_that_was_cut_without_encoding_starts_at_the_cut():
    # As `ffmpeg -ss -c copy` leaves it: an edit list hides the frames before zero.
    assert_at(
        tracked(film("a.mp4", range(-120, 520, 40)), "--camera-info", "ost.yaml"), 13, PLACES[3:]
    )


def test_a_rotation_tag_is_ignored(tmp_path):
    data = (tmp_path / film("a.mp4", range(0, 640, 40))).read_bytes()
    upright, turned = (
        np.array([x, 0, 0, 0, x, 0, 0, 0, 1 << 30], ">i4").tobytes() for x in (1 << 16, -1 << 16)
    )
    (tmp_path / "a.mp4").write_bytes(turned.join(data.rsplit(upright, 1)))
    assert abs(cv2.VideoCapture("a.mp4").get(cv2.CAP_PROP_ORIENTATION_META)) == 180
    assert_at(tracked("a.mp4", "--camera-info", "ost.yaml"), 16, PLACES)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", None), ("a.mp4", {"movflags": "faststart"})]
)
@pytest.mark.parametrize("fault", ["cut", "garbled"])
def test_the_decoder_tells_of_damage_and_no_wrong_row_is_kept(tmp_path, name, options, fault):
    data = bytearray((tmp_path / film(name, range(0, 640, 40), options)).read_bytes())
    place = len(data) * 3 // 4
    data[place : place + 300 if fault == "garbled" else None] = bytes(300 * (fault == "garbled"))
    (tmp_path / name).write_bytes(data)
    result = invoke("track", name, "--camera-info", "ost.yaml", "--out", "ball.csv")
    assert result.exit_code == 1 and "truncated or damaged after" in result.output
    table = pd.read_csv("ball.csv")
    assert 3 < len(table) < 16
    assert_at(table, len(table), PLACES[: len(table)])


def test_a_tilde_works_in_every_path(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    cv2.imwrite("home/f.png", FRAME)
    shutil.copy("ost.yaml", home)
    (home / "at_home.py").write_text("from own_classes import Pd")
    succeed("calibrate", "~/f.png", "--camera-info=~/ost.yaml", "--config=~/rig.yaml")
    succeed(
        "track",
        "~/f.png",
        "--camera-info=~/ost.yaml",
        "--config=~/rig.yaml",
        "--out=~/a.csv",
        "--overlay=~/a.mp4",
    )
    chosen = (
        "--controllers=~/at_home.py:Pd,residual",
        "--episodes=1",
        "--reference=~/a.csv",
        "--config=~/rig.yaml",
    )
    succeed("benchmark", "--out=~/run", "--domains=lab", *chosen)
    succeed("sweep", "lag_s=0.1", "--out=~/sweep", "--policy=~/run/policies/residual.npz", *chosen)
    succeed("replay", "~/sweep", "--out=~/a.png")
    assert {path.name for path in tmp_path.iterdir()} == {"home", "ost.yaml"}
    assert {"a.csv", "a.mp4", "a.png", "run", "sweep", "rig.yaml"} <= {
        path.name for path in home.iterdir()
    }
