"""A second simulator, as equations. It shares no physics code with ``ballplate_sim``.

It has the domain keys, and flaws that no controller models and no training run has seen.
"""

import numpy as np

from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.references.shapes import SHAPES, References
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick

RIG, DT, SUBSTEPS, RADIUS, HALF_SIDE = Rig(), 1 / 30, 4, 0.02, 0.2285
STEP = DT / SUBSTEPS
#: Backlash is the whole play between the joints and the plate. The plate rings on its mount. The
#: pivot lies this far below the plate's centre, or beside it. The joints show none of these.
UNSEEN = {"backlash_rad": 0.0, "ring_hz": 0.0, "pivot_below_m": 0.0, "pivot_aside_m": 0.0}
RING_DAMPING = 0.05


def unit(turns):
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=-1)


def length(vectors):
    return np.sqrt(np.einsum("li,li->l", vectors, vectors))[:, None]


class AnalyticPlant:
    """A lane for each of ``rigs``, which give every domain key and any of ``UNSEEN``."""

    def __init__(self, rigs, seed):
        lanes, self.random = len(rigs), np.random.default_rng(seed)
        rigs, random = [UNSEEN | each for each in rigs], self.random
        self.key = key = {name: np.array([[each[name]] for each in rigs]) for name in rigs[0]}
        self.k, self.gravity = 1 / (1 + key["ball_inertia"]), 9.81 * key["gravity_scale"]
        self.bias = key["tilt_bias_rad"] * unit(random.random(lanes))
        self.pivot = key["pivot_aside_m"] * unit(random.random(lanes))
        self.ways, self.phases = (
            unit(random.random((lanes, 3))),
            2 * np.pi * random.random((lanes, 3)),
        )
        self.waves = 2 * np.pi * self.ways / random.uniform(0.08, 0.25, (lanes, 3, 1))
        heavy = random.standard_normal((lanes, 3))
        self.heavy = key["imbalance_m"] / RADIUS * heavy / length(heavy)
        self.ball = 0.02 * random.random((lanes, 1)) * unit(random.random(lanes))
        # The ball's velocity, the joints' tilt, the tilt past the backlash, and the plate's own.
        self.velocity, self.tilt, self.rate, self.slack, self.plate, self.plate_rate = np.zeros(
            (6, lanes, 2)
        )
        self.ring, self.ring_rate = np.zeros((2, lanes, 2))
        self.lanes, self.ticks = np.arange(lanes), 0
        self.commands, self.balls = np.zeros((32, lanes, 2)), np.tile(self.ball, (128, 1, 1))

    def measure(self):
        key, random, lanes = self.key, self.random, len(self.lanes)
        age = key["camera_latency_s"] + key["camera_jitter_s"] * random.uniform(-1, 1, (lanes, 1))
        steps, fraction = np.divmod(np.maximum(age, 0) / STEP, 1)
        newer = SUBSTEPS * self.ticks - steps[:, 0].astype(int)
        ball, older = (self.balls[index % 128, self.lanes] for index in (newer, newer - 1))
        ball = (
            ball + fraction * (older - ball) + key["noise_m"] * random.standard_normal((lanes, 2))
        )
        ball += (
            0.04 * unit(random.random(lanes)) * (random.random((lanes, 1)) < key["outlier_rate"])
        )
        return np.where(random.random((lanes, 1)) < key["frame_loss"], np.nan, ball)

    def step(self, command):
        self.commands[self.ticks % 32] = command / np.maximum(length(command) / 0.15, 1)
        delay = np.rint(self.key["delay_s"][:, 0] / DT).astype(int)
        acting = self.commands[(self.ticks - delay) % 32, self.lanes]
        phases = (
            np.einsum("lwi,li->lw", self.waves, self.ball + DT / 2 * self.velocity) + self.phases
        )
        ripple = self.key["waviness_rad"] * np.einsum("lw,lwi->li", np.cos(phases), self.ways)
        for substep in range(SUBSTEPS):
            self._move_arm(acting)
            self._roll(self._move_plate(), ripple)
            self.balls[(SUBSTEPS * self.ticks + substep + 1) % 128] = self.ball
        self.ball[np.abs(self.ball).max(axis=1) > HALF_SIDE] = np.nan
        self.ticks += 1

    def _move_arm(self, command):
        """T² θ'' + lag θ' + θ = u, with the damping implicit and θ taken at mid-step."""
        inertia = self.key["swing_s"] ** 2 / STEP
        rate = (command - self.tilt + inertia * self.rate) / (
            inertia + self.key["lag_s"] + STEP / 2 * (inertia == 0)
        )
        self.rate = rate.clip(-1, 1)
        self.tilt = self.tilt + STEP * self.rate

    def _move_plate(self):
        """Gives the change of the plate's own rate."""
        play, w = self.key["backlash_rad"] / 2, 2 * np.pi * self.key["ring_hz"]
        self.slack = self.slack.clip(self.tilt - play, self.tilt + play)
        self.ring_rate += (
            STEP * w * (w * (self.slack - self.plate) - 2 * RING_DAMPING * self.ring_rate)
        )
        rate = np.where(w > 0, self.ring_rate, (self.slack - self.plate) / STEP)
        change, self.plate_rate, self.plate = rate - self.plate_rate, rate, self.plate + STEP * rate
        return change

    def _roll(self, rate_change, ripple):
        key, rate = self.key, self.plate_rate
        slope = np.sin(self.plate - STEP / 2 * rate) + self.bias + ripple + self.heavy[:, :2]
        slope += 2 * key["dome_m"] / HALF_SIDE**2 * self.ball
        flung = np.einsum("li,li->l", self.ball - self.pivot, rate)[:, None] * rate
        velocity = self.velocity + STEP * self.k * (self.gravity * slope + flung)
        friction = STEP * self.k * self.gravity * key["rolling_resistance"]
        velocity *= np.maximum(1 - friction / (length(velocity) + 1e-12), 0)
        # A plate that turns about a point below the ball's centre moves out from under it.
        velocity -= (RADIUS + self.k * key["pivot_below_m"]) * rate_change
        moved, self.velocity = STEP / 2 * (self.velocity + velocity), velocity
        self.ball = self.ball + moved
        turn, flat, up = moved / RADIUS, self.heavy[:, :2], self.heavy[:, 2:]
        flat += turn * up / 2
        up -= np.einsum("li,li->l", turn, flat)[:, None]
        flat += turn * up / 2


def simulate(controller, rigs, shapes, seeds, ticks=600, seed=0):
    """Each tick's distance to the reference and speed of the tilt, ``(ticks, lanes)``."""
    plant, kalman = AnalyticPlant(rigs, seed), KalmanFilter(RIG.kalman, len(rigs))
    references = References(SHAPES["circle"], seeds)
    for lane, (shape, own) in enumerate(zip(shapes, seeds, strict=True)):
        references.assign(lane, SHAPES[shape], own)
    errors, rates = np.empty((2, ticks, len(rigs)))
    for tick in range(ticks):
        measured, preview = plant.measure(), references.preview(np.full(len(rigs), tick * DT))
        errors[tick], tilt = length(plant.ball - preview.position[:, 0])[:, 0], plant.tilt
        plant.step(controller.step(Tick(measured, *kalman.step(measured, DT), tilt, preview)))
        rates[tick] = length(plant.tilt - tilt)[:, 0] / DT
    return errors, rates
