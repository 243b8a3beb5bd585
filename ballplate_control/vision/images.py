"""ROS image messages as BGR arrays, and reading such arrays between their pixels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ballplate_control.errors import UserError, unknown

#: Rows, columns and the channels blue, green, red.
Image = NDArray[np.uint8]

# Bytes a pixel, and the conversion. OpenCV names a Bayer pattern by its second row.
ENCODINGS = {
    "bgr8": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}
#: How far a video decoder's rounding moves the channels of a grey apart.
_CODEC_TINT = 4
MONO = "the image is mono, but the ball is found by its colour; set the camera to a colour format"


def decode(message: Any) -> Image:
    """The picture in a ``sensor_msgs/Image`` or ``CompressedImage``. It may share their memory."""
    if not hasattr(message, "encoding"):
        # image_transport compresses a Bayer mosaic as grey, and writes "bayer_rggb8; jpeg ...".
        return decompress(message.data, message.format.partition(";")[0])
    encoding, height, width, step = message.encoding, message.height, message.width, message.step
    if encoding.startswith(("mono", "8UC1", "16UC1")):
        raise UserError(MONO)
    if encoding not in ENCODINGS:
        raise unknown("image encoding", encoding, ENCODINGS)
    depth, conversion = ENCODINGS[encoding]
    data = np.frombuffer(message.data, np.uint8)
    if (
        not 0 < width * depth <= step
        or not 0 < height * step <= len(data)
        or (depth == 2 and width % 2)
    ):
        raise UserError(
            f"{len(data)} bytes in rows of {step} are not a {width} x {height} {encoding} image; "
            "check the camera driver's size and pixel format"
        )
    pixels = data[: height * step].reshape(height, step)[:, : width * depth]
    pixels = pixels.reshape(height, width, depth)
    return np.ascontiguousarray(pixels) if conversion is None else cv2.cvtColor(pixels, conversion)


def decompress(data: Any, encoding: str = "") -> Image:
    """The picture in the bytes of a JPEG, PNG or similar file, which was made from ``encoding``."""
    # A calibration describes the sensor's rows and columns, whichever way up a photo was taken.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    data = bytes(data)
    # OpenCV 4.6 fills a JPEG that lacks its end with grey, where later releases refuse it.
    cut_short = not data or (data.startswith(b"\xff\xd8") and b"\xff\xd9" not in data)
    image = None if cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise UserError("the image is truncated, or not JPEG or PNG; record or copy it again")
    if image.ndim == 3:
        return image
    if encoding.startswith("bayer") and encoding in ENCODINGS:
        return cv2.cvtColor(image, ENCODINGS[encoding][1])
    raise UserError(MONO)


def is_mono(image: Image) -> bool:
    """Whether a picture has contrast but no colour, as a mono camera's has in a video file."""
    blue, green, red = cv2.split(image)
    colour = max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red))
    return bool(colour <= _CODEC_TINT < np.ptp(green))


def sample(image: Image, pixels: np.ndarray) -> Image:
    """The colours at ``pixels`` ``(rows, columns, 2)``, interpolated; black outside the image."""
    return cv2.remap(image, pixels.astype(np.float32, copy=False), None, cv2.INTER_LINEAR)
