import sys

from commands import finish, start

PROGRAM = """
from ballplate_eval.runtime.workers import local_workers
with local_workers() as (pool, _):
    [pool.submit(bytes, 30_000_000) for _ in range(8)][1].result()
print("left")
"""


def test_leaving_does_not_wait_for_a_result_that_is_half_sent():
    assert finish(start(command=[sys.executable, "-c", PROGRAM]), timeout=40) == (0, "left\n")
