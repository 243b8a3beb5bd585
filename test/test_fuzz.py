import re
import sys

from commands import ROOT, finish, start


def test_no_parser_gives_a_traceback_or_hangs():
    status, output = finish(start(ROOT / "test/support/fuzz.py", 200, command=[sys.executable]))
    assert status == 0, output
    read = [int(count) for count in re.findall(r"(\d+) of 200 read", output)]
    assert len(read) == 5 and min(read) > 0 and max(read) < 200, output
