"""``ballplate calibrate``."""

from itertools import islice
from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.cli import options, track


@click.command("calibrate")
@track.footage
@click.option(
    "--config",
    type=options.UserPath(dir_okay=False, writable=True),
    required=True,
    help="The rig's file, to edit or create.",
)
@track.camera_info
@track.topic
@click.option("--frame", type=options.Count(0, 10**9), default=0, help="Which frame, from 0.")
def command(
    source: Path, config: Path, camera_info: Path | None, topic: str | None, frame: int
) -> None:
    """Measure the ball's colour and the markers' places in INPUT, for the rig's file.

    INPUT is an image, a folder of images, a video or a bag, with the ball alone on the plate.
    """
    from ballplate_control.rig import load_rig
    from ballplate_control.vision.calibration import measure_colour
    from ballplate_control.vision.locator import NotSeen
    from ballplate_control.vision.survey import measure_markers
    from ballplate_eval.footage.opening import open_footage
    from ballplate_eval.footage.rig_file import update_sections
    from ballplate_eval.runtime.files import require_new

    if not config.exists():
        require_new(config, "--config")
    rig = load_rig(config if config.exists() else None)
    rig.require_markers_on_plate()
    with open_footage(source, rig, camera_info, topic, track.note) as (footage, camera):
        _, image = next(islice(footage.frames, frame, None), (0, None))
    if image is None:
        raise UserError(f"{source} ends before frame {frame}; choose a lower --frame")
    try:
        sections, unmeasured = {"markers": measure_markers(rig, camera, image)}, ""
    except NotSeen as problem:
        sections, unmeasured = {}, str(problem)
    colour, (x, y) = measure_colour(rig.changed(sections), camera, image)
    update_sections(config, {"tracker": colour, **sections})
    click.echo(f"Ball at x {1000 * x:+.0f} mm, y {1000 * y:+.0f} mm. Written to {config}:")
    for name, value in colour.items():
        click.echo(f"  tracker.{name}: {value:g} (was {getattr(rig.tracker, name):g})")
    for name, places in sections.get("markers", {}).items():
        click.echo(f"  markers.{name}: {places}")
    if unmeasured:
        click.echo(f"The markers' places were NOT measured: {unmeasured}.", err=True)
