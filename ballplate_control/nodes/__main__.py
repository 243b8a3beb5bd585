"""``python -m ballplate_control.nodes MODULE`` runs a node where there is no ``ros2 run``."""

import sys

from ballplate_control.nodes import start

start(sys.argv.pop(1))
