"""Reading users' YAML files, within limits."""

import re
import reprlib
from pathlib import Path
from typing import Any

import yaml

from ballplate_control.errors import UserError
from ballplate_control.paths import user_path

MAX_FILE_BYTES = 1_000_000
#: Aliases within aliases can stand for billions of values in a few lines.
MAX_VALUES, MAX_DEPTH, MAX_DIGITS = 200_000, 30, 100


class StrictLoader(yaml.SafeLoader):
    """Keys are always text, and none may repeat."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Refuse what would take too long."""
        waiting, count = [(node, 0)], 0
        while waiting:
            each, depth = waiting.pop()
            if (count := count + 1) + len(waiting) > MAX_VALUES or depth > MAX_DEPTH:
                limits = f"{MAX_VALUES:,} values, or {MAX_DEPTH} levels"
                raise _fault(f"with its aliases, it is past the limit of {limits}", each)
            if isinstance(each, yaml.MappingNode):
                waiting += [(part, depth + 1) for pair in each.value for part in pair]
            elif isinstance(each, yaml.SequenceNode):
                waiting += [(part, depth + 1) for part in each.value]
            elif each.tag.endswith((":int", ":float")) and len(each.value) > MAX_DIGITS:
                raise _fault(f"a number is past the limit of {MAX_DIGITS} digits", each)
        return super().construct_document(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        """Refuse a key that repeats."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if not isinstance(key, yaml.ScalarNode) or key.tag.endswith(":merge"):
                continue
            if key.value in seen:
                raise _fault(f"duplicate key {key.value!r}", key)
            seen.add(key.value)
            key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


# YAML 1.1 takes 1e-3 for text, and a keyword of a user's class has no declared type to mend that.
StrictLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file."""
    if len(data := read_start(path)) > MAX_FILE_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return parse_yaml(path, data)


def read_start(path: Path) -> bytes:
    """A file, up to one byte past the limit."""
    try:
        with user_path(path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def parse_yaml(
    path: Path, data: bytes, loader: type[StrictLoader] = StrictLoader, first: bool = False
) -> dict[str, Any]:
    """The mapping in a file's bytes. With ``first``, any further documents are not read."""
    try:
        content = next(yaml.load_all(data, loader), None) if first else yaml.load(data, loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise UserError(f"{path}: not YAML text; save it as UTF-8") from None
    except RecursionError:
        raise UserError(f"{path}: past the limit of {MAX_DEPTH} levels") from None
    except (ValueError, LookupError, AttributeError, OverflowError) as error:  # of a tag's value
        raise UserError(f"{path}: a value does not suit its type: {error}") from None
    if not isinstance(content, dict | None):
        raise UserError(f"{path}: expected lines of 'key: value', got {reprlib.repr(content)}")
    return content or {}


def _fault(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
