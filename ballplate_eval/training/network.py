"""A perceptron with the plate's eightfold symmetry built into its weights.

Turning or mirroring the plate turns or mirrors the right action, and leaves the value unchanged.
Each hidden unit exists once per symmetry, and the eight copies share their parameters, so every
sample teaches all eight cases. The result is an ordinary perceptron.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from ballplate_control.arrays import Array
from ballplate_control.controllers.features import FEATURES, Scalar

#: The four turns and four reflections of a square.
SYMMETRIES = np.array(
    [
        np.linalg.matrix_power([[0, -1], [1, 0]], turns) @ np.diag([1, mirror])
        for mirror in (1, -1)
        for turns in range(4)
    ]
)
#: ``_RELATIVE[g, h]`` is the index of the symmetry g⁻¹ h.
_RELATIVE = np.array(
    [[SYMMETRIES.tolist().index((g.T @ h).tolist()) for h in SYMMETRIES] for g in SYMMETRIES]
)


def feature_blocks(features: Sequence[str]) -> list[tuple[int, int]]:
    """These features as blocks for :func:`representation`."""
    return [(0, 1) if isinstance(FEATURES[name], Scalar) else (1, 0) for name in features]


def representation(blocks: Sequence[tuple[int, int]]) -> Array:
    """``(8, n, n)``: how the symmetries act on blocks of (so many vectors, so many scalars)."""
    parts = [
        part
        for vectors, scalars in blocks
        for part in [SYMMETRIES] * vectors + [np.ones((8, 1, 1))] * scalars
    ]
    size = sum(part.shape[1] for part in parts)
    matrices, start = np.zeros((8, size, size)), 0
    for part in parts:
        end = start + part.shape[1]
        matrices[:, start:end, start:end], start = part, end
    return matrices


class SymmetricMlp(nn.Module):
    """Two hidden ELU layers. Two outputs are a vector; one is a scalar. It starts at zero."""

    def __init__(
        self, inputs: int, outputs: int, blocks: Sequence[tuple[int, int]], width: int
    ) -> None:
        super().__init__()
        units = width // 8
        self._on_input = torch.tensor(representation(blocks), dtype=torch.float32)
        output_block = (1, 0) if outputs == 2 else (0, 1)
        self._on_output = torch.tensor(representation([output_block]), dtype=torch.float32)
        g, unit, h, other = np.indices((8, units, 8, units)).reshape(4, width * width)
        self._shared = torch.tensor((_RELATIVE[g, h] * units + unit) * units + other)
        self.first = nn.Parameter(torch.randn(inputs, units) / inputs**0.5 * 0.7)
        self.second = nn.Parameter(torch.randn(8 * units * units) / width**0.5)
        self.last = nn.Parameter(torch.zeros(units, outputs))
        self.biases = nn.Parameter(torch.zeros(2, units))
        self.offset = nn.Parameter(torch.zeros(outputs), requires_grad=outputs == 1)

    def layers(self) -> list[tuple[Tensor, Tensor]]:
        """The plain weights ``(inputs, outputs)`` and biases."""
        first = (self._on_input @ self.first).transpose(0, 1).flatten(1)
        width = first.shape[1]
        second = self.second.index_select(0, self._shared).view(width, width)
        last = (self.last @ self._on_output.transpose(1, 2)).flatten(0, 1) / 8**0.5
        first_bias, second_bias = self.biases.repeat(1, 8)
        return [(first, first_bias), (second, second_bias), (last, self.offset)]

    def forward(self, x: Tensor) -> Tensor:
        """The output for a batch of inputs."""
        *hidden, (last, offset) = self.layers()
        for weight, bias in hidden:
            x = elu(torch.addmm(bias, x, weight), inplace=True)
        return torch.addmm(offset, x, last)

    def exported(self) -> list[tuple[Array, Array]]:
        """The layers as a policy file holds them."""
        return [(w.detach().numpy().copy(), b.detach().numpy().copy()) for w, b in self.layers()]

    @torch.no_grad()
    def take_over(self, layers: Sequence[tuple[Array, Array]]) -> bool:
        """Become the perceptron that :meth:`exported` gave. False if it has another form."""
        if [w.shape for w, _ in layers] != [w.shape for w, _ in self.exported()]:
            return False
        (w1, b1), (w2, b2), (w3, _) = [[torch.tensor(x).float() for x in each] for each in layers]
        units = len(self.last)
        self.first[:], self.last[:] = w1[:, :units], w3[:units] * 8**0.5
        self.second[self._shared] = w2.flatten()
        self.biases[:] = torch.stack([b1[:units], b2[:units]])
        pairs = zip(chain(*layers), chain(*self.exported()), strict=True)
        return all(np.allclose(given, own, atol=1e-5) for given, own in pairs)
