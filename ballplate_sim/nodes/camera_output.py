"""Publishing the simulated camera as a camera's driver would."""

import atexit

from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from ballplate_control.arrays import Array
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_sim.rendering.camera import Camera


class CameraOutput:
    """Publishes camera/image_raw and camera/camera_info."""

    def __init__(self, node: BaseNode) -> None:
        self._camera = Camera(node.rig)
        atexit.register(self._camera.close)
        lens = self._camera.model
        self._info = CameraInfo(
            width=lens.width,
            height=lens.height,
            distortion_model=lens.model,
            d=m.doubles(lens.distortion),
            k=lens.K.flatten(),
        )
        self._image_out, self._info_out = node.publisher(m.IMAGE), node.publisher(m.CAMERA_INFO)

    def publish(self, stamp: Header, qpos: Array, ball_shift: Array) -> None:
        """Render a frame, and publish it with the stamp of ``stamp``."""
        self._info.header = Header(stamp=stamp.stamp, frame_id="camera")
        self._info_out.publish(self._info)
        self._image_out.publish(
            m.image_message(self._info.header, self._camera.render(qpos, ball_shift))
        )
