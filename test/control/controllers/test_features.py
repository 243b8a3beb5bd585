"""The network shares its weights over the plate's symmetries, so the inputs must have them too."""

import numpy as np
import pytest
from analytic import RIG, closed_loop

from ballplate_control.controllers.factory import make_controller
from ballplate_control.controllers.features import FEATURES, PolicyInput, columns
from ballplate_control.controllers.residual import Residual
from ballplate_control.tick import Preview, Tick

NAMES = np.array(columns(FEATURES))
XS = np.flatnonzero(np.char.endswith(NAMES, ".x"))
TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], n) for n in range(4)]
SYMMETRIES = [turn @ np.diag([1, mirror]) for mirror in (1, -1) for turn in TURNS]


@pytest.fixture(scope="module")
def ticks():
    """Of the largest circles, with a push, so that every feature is at work."""
    controller, kept = make_controller("residual", RIG, 3), []
    closed_loop(
        lambda tick: kept.append(tick) or controller.step(tick), (4, 5, 9), 120, kick=(80, 0.15)
    )
    return kept


def turned(tick, turn):
    *vectors, reference, _ = vars(tick).values()
    preview = Preview(*(each @ turn.T for each in vars(reference).values()))
    return Tick(*(each @ turn.T for each in vectors), preview)


def observed(ticks, turn):
    residual, found = Residual(RIG, 3, RIG.residual, observed=True), []
    for tick in ticks:
        found.append(PolicyInput(list(FEATURES))(residual.signals(turned(tick, turn))))
        residual.act(np.tile([0.3, -0.5], (3, 1)) @ turn.T)
    return np.array(found)


@pytest.mark.parametrize("turn", SYMMETRIES[1:])
def test_turning_or_mirroring_the_plate_does_the_same_to_each_feature(ticks, turn):
    expected = observed(ticks, np.eye(2))
    assert NAMES[np.ptp(expected, axis=(0, 1)) == 0].tolist() == []
    for x in XS:
        expected[..., x : x + 2] = expected[..., x : x + 2] @ turn.T
    wrong = np.abs(observed(ticks, turn) - expected).max(axis=(0, 1))
    assert dict(zip(NAMES[wrong > 1e-6], wrong[wrong > 1e-6], strict=True)) == {}


@pytest.mark.parametrize("turn", SYMMETRIES[1:])
def test_and_so_to_the_shipped_residuals_command(ticks, turn):
    plain, other = (make_controller("residual", RIG, 3) for _ in range(2))
    for tick in ticks:
        assert other.step(turned(tick, turn)) == pytest.approx(plain.step(tick) @ turn.T, abs=1e-6)
