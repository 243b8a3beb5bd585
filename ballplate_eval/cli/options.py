"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_PATH = click.Path(path_type=Path)

config = click.option("--config", type=FILE, help="YAML file with the settings that you change.")
out_folder = click.option("--out", type=NEW_PATH, required=True, help="A new folder for results.")
