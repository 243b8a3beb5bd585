"""``ballplate track``."""

from functools import partial
from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.cli import options

footage = click.argument("source", metavar="INPUT", type=options.UserPath(exists=True))
camera_info = click.option(
    "--camera-info",
    type=options.FILE,
    help="A calibration file of ROS, OpenCV or Kalibr.  [default: a bag's camera_info]",
)
topic = click.option("--topic", help="The image topic, in a bag that has several.")
note = partial(click.echo, err=True)


@click.command("track")
@footage
@click.option("--out", type=options.NEW_PATH, required=True, help="A new CSV file.")
@camera_info
@topic
@click.option("--overlay", type=options.NEW_PATH, help="A new .mp4 or .avi video of what was seen.")
@click.option(
    "--fps",
    type=click.FloatRange(0.001, 1e5),
    help="Frames a second.  [default: the footage's own times; for images, control.rate_hz]",
)
@options.config
def command(
    source: Path,
    out: Path,
    camera_info: Path | None,
    topic: str | None,
    overlay: Path | None,
    fps: float | None,
    config: Path | None,
) -> None:
    """Find the ball in each frame of INPUT: a folder of images, a video or a bag."""
    from ballplate_control.rig import load_rig
    from ballplate_eval.footage.opening import open_footage
    from ballplate_eval.footage.tracking import track
    from ballplate_eval.runtime.files import require_new

    rig = load_rig(config)
    require_new(out)
    if overlay:
        require_new(overlay, "--overlay")
        if overlay.resolve() == out.resolve():
            raise UserError("--out and --overlay are the same file; give each its own")
    with open_footage(source, rig, camera_info, topic, note, fps) as (frames, camera):
        tally = track(frames, camera, rig, out, overlay)
    click.echo(
        f"Ball found in {tally.frames - tally.problems.total()} of {tally.frames} frames: {out}"
    )
    if not tally.frames_with_plate:
        raise UserError(tally.problems.most_common(1)[0][0])
    for problem, count in tally.problems.most_common():
        note(f"  in {count}: {problem}")
