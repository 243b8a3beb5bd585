import array
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from drawn import Stage, lens
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.images import ENCODINGS, decode
from ballplate_control.vision.tracker import Tracker

BALL = (0.11, -0.07)
FRAME = Stage().frame(BALL)
BAYER = [f"bayer_{order}8" for order in ("rggb", "bggr", "gbrg", "grbg")]
PACKED = ["rgb8", "bgr8", "rgba8", "bgra8", "yuv422_yuy2", "yuyv", "yuv422", "uyvy", "nv12", "nv21"]


def encode(encoding):
    """FRAME's rows of bytes, laid out from the encoding's name."""
    blue, green, red = np.moveaxis(FRAME.astype(float), 2, 0)
    planes = {"b": blue, "g": green, "r": red, "a": 0 * red + 255}
    if encoding in BAYER:
        pixels = np.empty_like(red)
        for index, letter in enumerate(encoding[6:10]):
            sites = np.s_[index // 2 :: 2, index % 2 :: 2]
            pixels[sites] = planes[letter][sites]
    elif encoding.endswith("8"):
        pixels = np.dstack([planes[letter] for letter in encoding[:-1]])
    else:
        y = 16 + 0.257 * red + 0.504 * green + 0.098 * blue
        u = (128 - 0.148 * red - 0.291 * green + 0.439 * blue)[:, ::2]
        v = (128 + 0.439 * red - 0.368 * green - 0.071 * blue)[:, ::2]
        if encoding.startswith("nv"):
            colour = np.dstack([u, v] if encoding == "nv12" else [v, u])[::2].reshape(
                -1, y.shape[1]
            )
            return np.vstack([y, colour]).round().astype(np.uint8)
        luma_first = encoding in ("yuv422_yuy2", "yuyv")
        even, odd = y[:, ::2], y[:, 1::2]
        pixels = np.dstack([even, u, odd, v] if luma_first else [u, even, v, odd])
    return pixels.round().astype(np.uint8).reshape(len(FRAME), -1)


def raw(encoding, rows, **changes):
    fields = {"height": 540, "width": 960, "step": rows.shape[1], "encoding": encoding}
    return SimpleNamespace(**{**fields, "data": array.array("B", rows.tobytes()), **changes})


def compressed(image, suffix, label):
    return SimpleNamespace(format=label, data=cv2.imencode(suffix, image)[1].tobytes())


def assert_shows_the_ball(message):
    image = decode(message)
    assert np.abs(image.astype(int) - FRAME).mean() < 1.5
    assert np.linalg.norm(Tracker(Rig(), lens()).find(image).position - BALL) < 0.0005


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", PACKED + BAYER)
def test_every_encoding_with_and_without_padded_rows(encoding, padding):
    assert_shows_the_ball(raw(encoding, np.pad(encode(encoding), ((0, 0), (0, padding)))))


@pytest.mark.parametrize(
    ("suffix", "label"), [(".jpg", "rgb8; jpeg compressed bgr8"), (".png", "png")]
)
def test_compressed_images(suffix, label):
    assert_shows_the_ball(compressed(FRAME, suffix, label))


def test_a_compressed_bayer_mosaic_is_not_taken_for_mono():
    assert_shows_the_ball(compressed(encode("bayer_grbg8"), ".png", "bayer_grbg8; png compressed "))


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        (raw("mono8", FRAME[..., 1]), "mono.*colour format"),
        (compressed(FRAME[..., 1], ".jpg", "mono8; jpeg compressed "), "mono.*colour format"),
        (
            compressed(FRAME[..., 1], ".jpg", "bayer_rggb8; jpeg compressed mono8"),
            "Bayer camera's pictures were made grey",
        ),
        (compressed(encode("bayer_rggb8"), ".jpg", "jpeg"), "Bayer camera's raw mosaic"),
        (compressed(np.zeros((2, 40_000), np.uint8), ".png", "png"), "past the limit of 16,384"),
        (raw("bgr8", encode("bgr8"), width=10_000, height=9_000), "past the limit"),
        (raw("32FC1", FRAME[..., 1]), "unknown image encoding '32FC1'; valid: bgr8"),
        (raw("bgr8", encode("bgr8")[:500]), "not a 960 x 540 bgr8 image; check"),
        (raw("bgr8", encode("bgr8"), step=960), "not a 960 x 540 bgr8 image; check"),
        (SimpleNamespace(format="jpeg", data=b""), "truncated"),
    ],
)
def test_an_unusable_image_says_what_to_do(message, advice):
    with pytest.raises(UserError, match=advice):
        decode(message)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_half_a_compressed_image_is_refused(suffix):
    message = compressed(FRAME, suffix, suffix[1:])
    message.data = message.data[: len(message.data) // 2]
    with pytest.raises(UserError, match="truncated"):
        decode(message)


@given(st.sampled_from(sorted(ENCODINGS)), *[st.integers(0, n) for n in (5, 5, 20, 100)])
def test_any_header_gives_its_image_or_a_message(encoding, width, height, step, size):
    fields = {"width": width, "height": height, "step": step, "data": bytes(size)}
    try:
        assert decode(SimpleNamespace(encoding=encoding, **fields)).shape == (height, width, 3)
    except UserError as error:
        assert "check the camera driver" in str(error)
