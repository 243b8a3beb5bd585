import shutil
import subprocess

import cv2
import numpy as np
import pytest
from commands import invoke

from ballplate_control.vision.aruco import detect

needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler-utils")
PIXELS_PER_MM = 5


def printed(tmp_path, *options):
    """The sheet's pages, as another program draws them."""
    assert invoke("markers", "--out", tmp_path / "sheet.pdf", *options).exit_code == 0
    command = ["pdftoppm", "-r", str(25.4 * PIXELS_PER_MM), "sheet.pdf", "page"]
    subprocess.run(command, cwd=tmp_path, check=True)
    return [cv2.imread(str(page)) for page in sorted(tmp_path.glob("page*"))]


def with_size(tmp_path, size_mm):
    (tmp_path / "rig.yaml").write_text(
        f"markers: {{size_m: {size_mm / 1000}}}\nplate: {{size_m: 0.6}}"
    )
    return "--config", tmp_path / "rig.yaml"


@needs_poppler
@pytest.mark.parametrize(
    ("paper", "width_mm", "size_mm", "count"),
    [("a4", 210, 40, 1), ("letter", 215.9, 40, 1), ("a4", 210, 75, 3)],
)
def test_each_marker_is_printed_once_upright_and_at_its_size(
    tmp_path, paper, width_mm, size_mm, count
):
    pages = printed(tmp_path, "--paper", paper, *with_size(tmp_path, size_mm))
    assert len(pages) == count
    assert pages[0].shape[1] / PIXELS_PER_MM == pytest.approx(width_mm, abs=0.3)
    found = [detect(page) for page in pages]
    assert sorted(marker for ids, _ in found for marker in ids) == [0, 1, 2, 3]
    for corners in np.concatenate([pixels for _, pixels in found]) / PIXELS_PER_MM:
        assert np.rint((corners - corners[0]) / size_mm).tolist() == [
            [0, 0],
            [1, 0],
            [1, 1],
            [0, 1],
        ]
        # The corners are the centres of the outermost black pixels.
        np.testing.assert_allclose(np.ptp(corners, axis=0) + 1 / PIXELS_PER_MM, size_mm, atol=0.21)


@needs_poppler
def test_the_ruler_is_100_mm_long(tmp_path):
    ticks = np.flatnonzero(printed(tmp_path)[0][-16 * PIXELS_PER_MM, :, 0] < 200)
    assert np.ptp(ticks) / PIXELS_PER_MM == pytest.approx(100, abs=0.3)
    assert (np.diff(ticks) > 1).sum() == 100


def test_bad_requests_write_nothing(tmp_path):
    out = tmp_path / "sheet.pdf"
    assert "larger --paper" in invoke("markers", "--out", out, *with_size(tmp_path, 150)).output
    assert "in .pdf" in invoke("markers", "--out", tmp_path / "sheet.png").output
    assert not list(tmp_path.glob("sheet*"))
    out.write_text("mine")
    assert "already exists" in invoke("markers", "--out", out).output and out.read_text() == "mine"
