"""ROS image messages as BGR arrays, and reading such arrays between their pixels."""

import io
import warnings
from typing import Any

import cv2
import numpy as np
import PIL.Image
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
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}
#: How far a video decoder's rounding moves the channels of a grey apart.
_CODEC_TINT = 4
#: The largest picture. A frame's time and memory grow with it.
MAX_SIDE, MAX_PIXELS = 16_384, 80_000_000
_TOO_LARGE = (
    f"the image is past the limit of {MAX_SIDE:,} pixels a side, or {MAX_PIXELS:,} in all; "
    "scale it down, and calibrate at that size"
)
_DEBAYER = "use the raw topic, or debayer it with image_proc before it is compressed"
MONO = "the image is mono, but the ball is found by its colour; set the camera to a colour format"


def decode(message: Any) -> Image:
    """The picture in a ``sensor_msgs/Image`` or ``CompressedImage``. It may share their memory."""
    if not hasattr(message, "encoding"):
        # image_transport writes "bayer_rggb8; jpeg compressed ", and "mono8" if it made it grey.
        encoding, _, stored = message.format.partition(";")
        if encoding.startswith("bayer") and "jpeg" in stored and "mono8" in stored:
            raise UserError(f"this Bayer camera's pictures were made grey for JPEG; {_DEBAYER}")
        return decompress(message.data, encoding)
    encoding, height, width, step = message.encoding, message.height, message.width, message.step
    if encoding.startswith(("mono", "8UC1", "16UC1")):
        raise UserError(MONO)
    if encoding not in ENCODINGS:
        raise unknown("image encoding", encoding, ENCODINGS)
    depth, conversion = ENCODINGS[encoding]
    check_limits(width, height)
    # Below their rows of brightness, these have half as many of colour.
    planar, data = encoding.startswith("nv"), np.frombuffer(message.data, np.uint8)
    rows = height * 3 // 2 if planar else height
    if (
        not 0 < width * depth <= step
        or not 0 < rows * step <= len(data)
        or ((depth == 2 or planar) and width % 2)
        or (planar and height % 2)
    ):
        raise UserError(
            f"{len(data)} bytes in rows of {step} are not a {width} x {height} {encoding} image; "
            "check the camera driver's size and pixel format"
        )
    pixels = data[: rows * step].reshape(rows, step)[:, : width * depth]
    pixels = pixels.reshape(rows, width, depth)
    return np.ascontiguousarray(pixels) if conversion is None else cv2.cvtColor(pixels, conversion)


def decompress(data: Any, encoding: str = "") -> Image:
    """The picture in the bytes of a JPEG, PNG or similar file, which was made from ``encoding``."""
    # A calibration describes the sensor's rows and columns, whichever way up a photo was taken.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    data = bytes(data)
    # OpenCV 4.6 fills a JPEG that lacks its end with grey, where later releases refuse it.
    cut_short = not data or (data.startswith(b"\xff\xd8") and b"\xff\xd9" not in data)
    image = (
        None if cut_short or not _fits(data) else cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    )
    if image is None:
        raise UserError("the image is truncated, or not JPEG or PNG; record or copy it again")
    if image.ndim == 3:
        return image
    if encoding.startswith("bayer") and encoding in ENCODINGS:
        return cv2.cvtColor(image, ENCODINGS[encoding][1])
    if _is_mosaic(image):
        raise UserError(f"the image is a Bayer camera's raw mosaic, stored as grey; {_DEBAYER}")
    raise UserError(MONO)


def check_limits(width: int, height: int) -> None:
    """Refuse a picture that is too large."""
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise UserError(_TOO_LARGE)


def _fits(data: bytes) -> bool:
    """Whether a file's header can be read. A few bytes of it may stand for gigabytes of pixels."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow has a limit too, and warns below it
            check_limits(*PIL.Image.open(io.BytesIO(data)).size)
    except PIL.Image.DecompressionBombError:
        raise UserError(_TOO_LARGE) from None
    except (OSError, ValueError):
        return False
    return True


def _is_mosaic(grey: Image) -> bool:
    """In a mosaic, whatever has a colour differs from each row, or each column, to the next."""
    if min(grey.shape) < 2:
        return False
    steps = (cv2.absdiff(each[:-1:2], each[1::2]) for each in (grey, grey.T))
    return all(cv2.medianBlur(each, 9).max() > 30 for each in steps)


def is_mono(image: Image) -> bool:
    """Whether a picture has contrast but no colour, as a mono camera's has in a video file."""
    blue, green, red = cv2.split(image)
    colour = max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red))
    return bool(colour <= _CODEC_TINT < np.ptp(green))


def sample(image: Image, pixels: np.ndarray) -> Image:
    """The colours at ``pixels`` ``(rows, columns, 2)``, interpolated; black outside the image."""
    return cv2.remap(image, pixels.astype(np.float32, copy=False), None, cv2.INTER_LINEAR)
