"""``ballplate markers``."""

from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.cli import options


@click.command("markers")
@click.option(
    "--out", type=options.NEW_PATH, default="markers.pdf", show_default=True, help="A new PDF file."
)
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter", "a3"], case_sensitive=False),
    default="a4",
    show_default=True,
    help="The paper's size.",
)
@options.config
def command(out: Path, paper: str, config: Path | None) -> None:
    """Write the plate's markers as a sheet to print at 100 %."""
    from ballplate_control.rig import load_rig
    from ballplate_eval.footage.sheet import marker_sheet
    from ballplate_eval.runtime.files import replace_file, require_new

    require_new(out)
    if out.suffix.lower() != ".pdf":
        raise UserError(f"the sheet is a PDF, which keeps its scale; end --out {out} in .pdf")
    replace_file(out, marker_sheet(load_rig(config), paper))
    click.echo(f"Markers: {out}. Print at 100 %, and check the ruler.")
