"""Changing settings in a user's rig file, and nothing else in it."""

import io
import json
from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from ballplate_eval.runtime.files import replace_file


def update_sections(path: Path, sections: Mapping[str, Mapping[str, object]]) -> None:
    """Set keys in some sections of a valid or new rig file. Comments and other keys stay."""
    path, yaml = path.resolve(), YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    mode = path.stat().st_mode if path.exists() else None
    text = path.read_text(encoding="utf-8-sig") if mode else ""
    content, edited = yaml.load(text), io.StringIO()
    if content is None:
        # Comments hang on keys, so a file with nothing else would lose them.
        edited.write(text.rstrip("\n") + "\n" if text else "")
        content = CommentedMap()
    for section, values in sections.items():
        if content.get(section) is None:
            content[section] = CommentedMap()
        # JSON is YAML that keeps a list on one line.
        content[section].update({key: yaml.load(json.dumps(each)) for key, each in values.items()})
    yaml.dump(content, edited)
    replace_file(path, edited.getvalue().encode())
    if mode:
        path.chmod(mode)
