"""``python -m ballplate_eval.cli`` is the ``ballplate`` command."""

from ballplate_eval.cli import main

main(prog_name="ballplate")
