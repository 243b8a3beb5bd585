"""A camera's calibration as it comes: in a ROS message, or in a file of ROS, OpenCV or Kalibr."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from ballplate_control.errors import UserError
from ballplate_control.yaml_files import StrictLoader, parse_yaml, read_start

#: The names that each part has in files, in lower case and without underscores.
_NAMES = {
    "matrix": ("cameramatrix", "k", "mtx", "intrinsicmatrix", "intrinsics"),
    "distortion": (
        "distortioncoefficients",
        "distortioncoeffs",
        "distcoeffs",
        "distcoeff",
        "d",
        "dist",
        "distortion",
    ),
    "projection": ("projectionmatrix", "p"),
    "size": ("resolution", "cameraresolution", "imagesize"),
    "width": ("imagewidth", "width"),
    "height": ("imageheight", "height"),
}
_ROI = ("x_offset", "y_offset", "width", "height")


@dataclass(frozen=True)
class CameraInfo:
    """Nothing in it has been checked."""

    source: str
    #: Width and height at full resolution; None if a file does not say.
    size: Any
    matrix: Any
    distortion: Any
    model: str
    #: P, which describes rectified images.
    projection: Any = None
    binning: Any = (0, 0)
    #: Left, top, width and height, at full resolution.
    roi: Any = (0, 0, 0, 0)


def info_of(message: Any) -> CameraInfo:
    """From a ``sensor_msgs/CameraInfo``. In ROS 1 its matrices have capitals."""
    k, d, p = (tuple(getattr(message, n if hasattr(message, n) else n.upper())) for n in "kdp")
    return CameraInfo(
        "camera_info",
        (message.width, message.height),
        k,
        d,
        message.distortion_model,
        p,
        (message.binning_x, message.binning_y),
        tuple(getattr(message.roi, name) for name in _ROI),
    )


def read_info(path: Path, topic: str = "") -> CameraInfo:
    """From a file. Of Kalibr's several cameras, it is the one with this image topic."""
    data = read_start(path)
    if data.lstrip().startswith(b"<"):
        content = _from_xml(path, data)
    else:
        # OpenCV's first line is not YAML. `ros2 topic echo` gives message after message.
        content = parse_yaml(path, re.sub(rb"%YAML:.*", b"", data, count=1), _AnyTags, first=True)
    content = _kalibr_camera(path, content, topic) if "cam0" in content else content
    keys = {str(key).lower().replace("_", ""): value for key, value in content.items()}
    found = {
        part: next((_data(keys[name]) for name in names if keys.get(name) is not None), None)
        for part, names in _NAMES.items()
    }
    wanted = {"matrix": "camera_matrix", "distortion": "distortion_coefficients"}
    if found["width"] is not None or found["height"] is not None:
        wanted |= {"width": "image_width", "height": "image_height"}
        found["size"] = found["width"], found["height"]
    for part, name in wanted.items():
        if found[part] is None:
            raise UserError(
                f"{path}: {name} is missing; give the whole file that the calibrator wrote"
            )
    if "intrinsics" in keys and isinstance(found["matrix"], list) and len(found["matrix"]) == 4:
        fx, fy, cx, cy = found["matrix"]
        found["matrix"] = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    fisheye = str(keys.get("fisheyemodel")) in ("1", "True")
    roi = keys["roi"] if isinstance(keys.get("roi"), Mapping) else {}
    return CameraInfo(
        str(path),
        found["size"],
        found["matrix"],
        found["distortion"],
        "equidistant" if fisheye else str(keys.get("distortionmodel") or ""),
        found["projection"],
        (keys.get("binningx", 0), keys.get("binningy", 0)),
        [roi.get(name, 0) for name in _ROI],
    )


class _AnyTags(StrictLoader):
    """A tag such as ``!!opencv-matrix`` says nothing that the mapping below it does not."""


def _untagged(loader: StrictLoader, _: str, node: Any) -> Any:
    is_list = isinstance(node, yaml.SequenceNode)
    return loader.construct_sequence(node) if is_list else loader.construct_mapping(node)


_AnyTags.add_multi_constructor("tag:yaml.org,2002:opencv-", _untagged)


def _data(value: Any) -> Any:
    return value.get("data") if isinstance(value, Mapping) else value


def _from_xml(path: Path, data: bytes) -> dict[str, Any]:
    """OpenCV's. A matrix has its numbers in ``data``."""
    try:
        if b"<!ENTITY" in data:
            raise ValueError("it defines entities")
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UserError(f"{path}: not OpenCV's XML: {error}") from None
    words = {each.tag: (each.findtext("data") or each.text or "").split() for each in root}
    return {tag: each[0] if len(each) == 1 else each for tag, each in words.items()}


def _kalibr_camera(path: Path, content: Mapping[str, Any], topic: str) -> dict[str, Any]:
    cameras = [
        v for k, v in content.items() if re.fullmatch(r"cam\d+", str(k)) and isinstance(v, dict)
    ]
    wanted = topic.removesuffix("/compressed").strip("/")
    if len(cameras) > 1:
        cameras = [each for each in cameras if str(each.get("rostopic")).strip("/") == wanted]
    if len(cameras) != 1:
        raise UserError(f"{path}: keep only the camera that took this footage, as cam0")
    if (model := cameras[0].get("camera_model", "pinhole")) != "pinhole":
        raise UserError(
            f"{path}: the camera model {model!r} is not supported; calibrate as pinhole"
        )
    return cameras[0]
