"""Writing frames as a user would have them, and running a command on them."""

import cv2
import numpy as np
import yaml
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)


def write_folder(path, frames, suffix=".png"):
    path.mkdir()
    for index, frame in enumerate(frames):
        cv2.imwrite(str(path / f"frame_{index}{suffix}"), frame)
    return path


def write_video(path, frames):
    codec = cv2.VideoWriter_fourcc(*{".avi": "MJPG", ".mp4": "mp4v"}[path.suffix])
    video = cv2.VideoWriter(str(path), codec, 30, frames[0].shape[1::-1])
    for frame in frames:
        video.write(frame)
    video.release()
    return path


def write_camera_info(path, camera):
    content = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_matrix": {"rows": 3, "cols": 3, "data": camera.K.ravel().tolist()},
        "distortion_model": camera.model,
        "distortion_coefficients": {"rows": 1, "data": camera.distortion.tolist()},
    }
    path.write_text(yaml.safe_dump(content))
    return path


def write_bag(path, topics, storage="mcap"):
    """``topics`` holds each topic's messages."""
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as bag:
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = bag.add_connection(topic, kind, typestore=STORE)
            for index, message in enumerate(messages):
                bag.write(connection, index * 33_333_333, STORE.serialize_cdr(message, kind))
    return path


def image_message(frame):
    height, width = frame.shape[:2]
    return _message("Image", height, width, "rgb8", 0, 3 * width, frame[..., ::-1].flatten())


def jpeg_message(frame):
    return _message("CompressedImage", "jpeg", cv2.imencode(".jpg", frame)[1].ravel())


def info_message(camera, rectified=None, binning=0, roi=(0, 0, 0, 0)):
    """``rectified`` is the lens of P, and ``roi`` is left, top, height and width."""
    projection = np.pad(rectified.K, ((0, 0), (0, 1))).ravel() if rectified else np.zeros(12)
    lens = camera.model, camera.distortion, camera.K.ravel(), np.eye(3).ravel(), projection
    window = STORE.types["sensor_msgs/msg/RegionOfInterest"](*roi, False)
    return _message("CameraInfo", camera.height, camera.width, *lens, binning, binning, window)


def _message(kind, *fields):
    stamp = STORE.types["builtin_interfaces/msg/Time"](0, 0)
    header = STORE.types["std_msgs/msg/Header"](stamp, "camera")
    return STORE.types[f"sensor_msgs/msg/{kind}"](header, *fields)
