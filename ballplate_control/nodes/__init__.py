"""ROS 2 nodes. Each one only moves messages to and from a plain class."""

import importlib
import os
import signal
import sys

from ballplate_control.errors import UserError
from ballplate_control.requirements import explained_imports, require_ros


def start(module: str) -> None:
    """Run the node in ``module``. Every executable calls this."""
    # Ctrl-C during the slow imports ends the process without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The arrays are small, and idle BLAS threads would take time from the other nodes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        require_ros()
        with explained_imports():
            importlib.import_module(module).main()
    except UserError as error:
        sys.exit(f"Error: {error}")
