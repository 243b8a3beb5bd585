import pytest

from ballplate_control.errors import UserError
from ballplate_control.graphs.rig_graph import ARGUMENTS, rig_graph


def estimator(**arguments):
    graph = rig_graph({name: default for name, (default, _) in ARGUMENTS.items()} | arguments)
    return next(node for node in graph.nodes if node.name == "estimator_node")


@pytest.mark.parametrize("ending", ["", "/compressed"])
def test_a_cameras_other_topics_are_found_beside_its_images(ending):
    assert estimator(image_topic="/camera/camera/color/image_raw" + ending).remappings == {
        "camera/image_raw": "/camera/camera/color/image_raw",
        "camera/image_raw/compressed": "/camera/camera/color/image_raw/compressed",
        "camera/camera_info": "/camera/camera/color/camera_info",
    }


def test_a_topic_that_is_no_name_is_refused():
    with pytest.raises(UserError, match="not a topic's name"):
        estimator(camera_info_topic="my camera")
