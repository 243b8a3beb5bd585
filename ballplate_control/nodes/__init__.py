"""ROS 2 nodes. Each one only moves messages to and from a plain class."""

import importlib
import os
import signal


def start(module: str) -> None:
    """Run the node in ``module``. Every executable calls this."""
    # Ctrl-C during the slow imports ends the process without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The arrays are small, and idle BLAS threads would take time from the other nodes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    importlib.import_module(module).main()
