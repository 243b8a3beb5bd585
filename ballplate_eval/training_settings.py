"""Settings of a training run."""

from pydantic import field_validator

from ballplate_control.controllers.features import FEATURES
from ballplate_control.errors import unknown
from ballplate_control.settings import Settings, setting
from ballplate_sim.domains import Domain

#: Training and tuning draw their episodes from here up; the benchmark's seeds lie below.
FIRST_TRAINING_SEED = 1_000_000

WIDE_RANGES = Domain.model_validate(
    {
        "gravity_scale": (0.4, 1.7),
        "friction": (0.15, 1.0),
        "rolling_resistance": (0.0, 0.012),
        "ball_mass_kg": (0.0015, 0.008),
        "ball_inertia": (0.38, 0.7),
        "noise_m": (0.0, 0.006),
        "frame_loss": (0.0, 0.1),
        "delay_s": (0.0, 0.25),
        "lag_s": (0.03, 0.22),
        "tilt_bias_rad": (0.0, 0.02),
        "push_m_s": (0.0, 0.1),
        "camera_latency_s": (0.0, 0.2),
        "camera_jitter_s": (0.0, 0.02),
        "outlier_rate": (0.0, 0.015),
        "dome_m": (-0.003, 0.003),
        "waviness_rad": (0.0, 0.003),
        "imbalance_m": (0.0, 0.0003),
        "swing_s": (0.0, 0.12),
    }
)


class RewardSettings(Settings):
    """Weights of the reward's terms, each counted once a tick."""

    distance: float = setting(2.0, "1/m", "Cost of the distance to the reference.", ge=0, le=1000)
    squared_distance: float = setting(200.0, "1/m²", "Cost of its square.", ge=0, le=10_000)
    precision: float = setting(0.8, "", "Bonus times exp(-distance / 8 mm).", ge=0, le=100)
    tilt_rate: float = setting(0.05, "", "Cost times log(1 + (rate / 0.1 rad/s)²).", ge=0, le=100)
    edge: float = setting(5.0, "", "Cost that rises over the plate's last 3 cm.", ge=0, le=100)
    drop: float = setting(170.0, "", "Cost of a drop.", ge=0, le=1000)


class TrainingSettings(Settings):
    """PPO, and the episodes that it trains on."""

    steps: int = setting(40_000_000, "", "Ticks to train on, over all lanes.", ge=1, le=10**11)
    lanes: int = setting(1024, "", "Episodes that run at once.", ge=1, le=16_384)
    rollout_ticks: int = setting(32, "", "Ticks a lane between updates.", ge=2, le=4096)
    epochs: int = setting(1, "", "Passes over each rollout.", ge=1, le=50)
    minibatch: int = setting(512, "", "Samples a gradient step.", ge=2, le=10**6)
    learning_rate: float = setting(2e-3, "", "Initial rate; it decays linearly.", gt=0, le=0.1)
    gamma: float = setting(0.97, "", "Discount a tick.", gt=0, lt=1)
    gae_lambda: float = setting(0.82, "", "Advantage smoothing.", ge=0, le=1)
    initial_std: float = setting(0.7, "", "Exploration noise at the start.", gt=0, le=2)
    final_std: float = setting(0.22, "", "Exploration noise at the end.", gt=0, le=2)
    width: int = setting(
        128, "", "Units in each of two hidden layers.", ge=8, le=1024, multiple_of=8
    )
    substeps: int = setting(2, "", "Fewest physics steps a tick.", ge=2, le=16)
    shortest_episode_s: float = setting(3.0, "s", "Episodes are cut between this...", ge=1, le=60)
    longest_episode_s: float = setting(10.0, "s", "...and this.", ge=1, le=60)
    hard_share: float = setting(
        0.3, "", "Fraction of episodes with a large circle and a long dead time.", ge=0, le=1
    )
    checkpoint_s: float = setting(20.0, "s", "Time between checkpoints.", ge=0, le=86_400)
    base: str = setting("pid", "", "The controller that the policy corrects, by any name.")
    inputs: tuple[str, ...] = setting(
        (), "", "The features that the policy sees; all of them if empty."
    )
    ranges: Domain = WIDE_RANGES
    reward: RewardSettings = RewardSettings()

    @property
    def features(self) -> tuple[str, ...]:
        """The policy's inputs."""
        return self.inputs or tuple(FEATURES)

    @field_validator("inputs")
    @classmethod
    def _check_inputs(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in FEATURES:
                raise ValueError(unknown("input", name, FEATURES))
        return tuple(dict.fromkeys(names))
