"""The policy file: arrays and JSON in one ``.npz``, run with NumPy."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from ballplate_control.arrays import Array
from ballplate_control.controllers.features import FEATURES, columns, features_of
from ballplate_control.errors import UserError
from ballplate_control.paths import user_path
from ballplate_control.settings import Versioned

FORMAT_VERSION = 1
MAX_BYTES = 100_000_000
SHIPPED = Path(__file__).parent / "policies" / "residual.npz"

#: Settings by dotted name.
Conditions = dict[str, float | str]


class PolicyInfo(BaseModel):
    """What a policy was trained for, and how the training went."""

    format_version: int = FORMAT_VERSION
    #: The name of each input, in order.
    observation: list[str]
    #: What must be the same wherever the policy runs.
    trained_for: Conditions
    #: Domain key to [low, high]. A key that is missing had its `standard` value.
    ranges: dict[str, tuple[float, float]]
    seed: int
    #: Pairs of steps so far and mean reward a tick.
    curve: list[tuple[int, float]]


@dataclass(frozen=True)
class Policy:
    """A multilayer perceptron with ELU between its layers."""

    #: Weights ``(inputs, outputs)`` and biases, first layer first.
    layers: Sequence[tuple[Array, Array]]
    info: PolicyInfo

    def __call__(self, observation: Array) -> Array:
        """The action ``(lanes, 2)``, before it is clipped to ±1."""
        x = observation[:, None]
        for weight, bias in self.layers[:-1]:
            x = x @ weight + bias
            x = np.maximum(x, np.expm1(np.minimum(x, 0.0)))
        weight, bias = self.layers[-1]
        return (x @ weight + bias)[:, 0]

    def to_bytes(self) -> bytes:
        """The content of a policy file."""
        arrays: dict[str, Any] = {"info": np.array(self.info.model_dump_json().encode())}
        for index, (weight, bias) in enumerate(self.layers):
            arrays[f"weight_{index}"], arrays[f"bias_{index}"] = weight, bias
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()


def load_policy(path: Path = SHIPPED) -> Policy:
    """Read a policy file, or say why it cannot be used."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UserError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as arrays:
            info = _read_info(path, arrays["info"].item())
            layers = [
                (arrays[f"weight_{i}"].astype(np.float64), arrays[f"bias_{i}"].astype(np.float64))
                for i in range(len(arrays) // 2)
            ]
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"{path}: damaged policy info: {problem['loc']} {problem['msg']}") from None
    except UserError:
        raise
    except Exception as error:  # a damaged file fails in whichever decoder meets the damage
        raise UserError(f"{path}: not a policy file, or damaged: {error}") from None
    _check_layers(path, layers, len(info.observation))
    return Policy(layers, info)


def _read_info(path: Path, text: bytes) -> PolicyInfo:
    version = Versioned.model_validate_json(text).format_version
    if version != FORMAT_VERSION:
        raise UserError(
            f"{path}: policy format {version}, but this release reads {FORMAT_VERSION}; "
            "upgrade ballplate"
        )
    info = PolicyInfo.model_validate_json(text)
    features = features_of(info.observation)
    if foreign := [name for name in features if name not in FEATURES]:
        raise UserError(
            f"{path}: trained for another observation: this release has no input "
            f"{', '.join(foreign[:5])}; upgrade ballplate"
        )
    if not features or columns(features) != info.observation:
        raise UserError(f"{path}: damaged: its inputs are not whole features, each x before its y")
    return info


def _check_layers(path: Path, layers: Sequence[tuple[Array, Array]], width: int) -> None:
    for index, (weight, bias) in enumerate(layers):
        if bias.ndim != 1 or weight.shape != (width, len(bias)):
            raise UserError(f"{path}: damaged: layer {index} has shape {weight.shape}")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise UserError(f"{path}: damaged: layer {index} holds values that are not finite")
        width = len(bias)
    if width != 2:
        raise UserError(f"{path}: damaged: the policy has {width} outputs, not 2")


def mismatch(policy: Policy, conditions: Conditions) -> str:
    """How these differ from what the policy was trained for; empty if they do not."""
    trained = policy.info.trained_for
    then, now = (each.get("base.use", "a PID") for each in (trained, conditions))
    if then != now:
        return f"the policy was trained on {then}, not on {now}"
    return "; ".join(
        f"the policy was trained for {name} = {trained.get(name)}, not {conditions.get(name)}"
        for name in conditions | trained
        if trained.get(name) != conditions.get(name)
    )


def policy_path(file: str | PathLike[str]) -> Path:
    """A policy's file as a user names it: the shipped one if it is empty or ``shipped``."""
    return SHIPPED if file in ("", "shipped") else user_path(file)


def policy_in(file: str | PathLike[str]) -> Policy:
    """The policy that a user names."""
    return load_policy(policy_path(file))


def policy_label(file: str) -> str:
    """What a rig announces of a policy: its name and the start of its SHA-256."""
    return f"{file or 'shipped'} {hashlib.sha256(policy_path(file).read_bytes()).hexdigest()[:8]}"
