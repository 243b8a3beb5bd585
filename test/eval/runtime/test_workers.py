import sys

from commands import finish, start

PROGRAM = """
import time
from ballplate_eval.runtime.workers import local_workers
with local_workers() as (pool, _):
    # A callback holds up the thread that reads results, so the next one fills the pipe.
    first = pool.submit(time.sleep, 0.3)
    first.add_done_callback(lambda _: time.sleep(1.5))
    pool.submit(eval, "__import__('time').sleep(0.6) or bytes(10**7)")
    first.result()
    time.sleep(1)
print("left")
"""


def test_leaving_does_not_wait_for_a_result_that_is_half_sent():
    assert finish(start(command=[sys.executable, "-c", PROGRAM]), timeout=40) == (0, "left\n")
