"""Running a trial's episodes on a rig that its operator has enabled."""

import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ballplate_control.controllers.named import expand
from ballplate_control.controllers.policy import policy_label, policy_path
from ballplate_control.episode import Labels
from ballplate_control.errors import UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.references.live import episode_label
from ballplate_control.rig import Rig
from ballplate_eval.nodes.remote_rig import PATIENCE_S, RemoteRig
from ballplate_eval.nodes.rig_recording import RigRecording
from ballplate_eval.runtime.files import locked
from ballplate_eval.trial.trial_folder import Trial, TrialRequest
from ballplate_sim.domains import START_RADIUS_M

#: The ball must stay near the centre for this long before an episode, and get there within this.
RESTING_S, CENTRING_S = 2.0, 60.0
#: A path runs this much longer than its episode, since the last pictures come late.
OVERRUN_S = 1.0
#: After so many spoilt episodes in a row, with the arm still enabled, the trial gives up.
MAX_SPOILT = 3


class TrialNode(BaseNode):
    """It sets the other nodes' parameters, as an operator would."""

    def __init__(self, folder: Path, request: TrialRequest) -> None:
        super().__init__("trial_node")
        self._folder, self._request = folder, request

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Run the episodes that are missing. However it ends, the ball is sent to the centre."""
        self._remote = remote = RemoteRig(self, executor)
        rig = remote.settings()
        names = ("controller", "scale", "afresh")
        *before, file = remote.get("residual_node", *names, "policy")
        policy = policy_path(file)
        if not policy.is_file():
            raise UserError(f"{file} is not here; run the trial where the rig was launched")
        trial = Trial.begin(self._folder, self._request, rig, policy)
        self._scale = rig.section("residual").scale
        self._wanted = {name: self._labels(name, rig, file) for name in self._request.controllers}
        self._recording = RigRecording(self, rig)
        with locked(self._folder):
            try:
                remote.set("reference_node", shape="hold", target=[0.0, 0.0])
                self._run_episodes(trial)
                self._centre(patient=False)
            finally:
                with suppress(UserError):  # the rig may have been ended
                    remote.set("reference_node", episode_seed=-1)
                    remote.set("residual_node", **dict(zip(names, before, strict=True)))

    def _labels(self, name: str, rig: Rig, file: str) -> Labels:
        """What the rig is to announce while this controller runs."""
        use, given = expand(name, rig.controllers)
        if use != "residual":
            return {"controller": name}
        policy = policy_label(file if name == "residual" else given.get("policy", ""))
        return {
            "controller": name,
            "scale": min(self._scale, given.get("scale", 1)),
            "policy": policy,
        }

    def _run_episodes(self, trial: Trial) -> None:
        total, spoilt = len(trial.order), 0
        for number, (controller, seed) in enumerate(trial.order, 1):
            while not trial.has(controller, seed):
                self._prepare(controller)
                epoch = self._remote.epoch
                self._record(trial.new_bag(controller, seed), seed)
                outcome = trial.judge(controller, seed)
                print(f"{number} of {total}: {controller}, seed {seed}: {outcome}", flush=True)
                disturbed = not trial.has(controller, seed) and self._remote.epoch == epoch
                if (spoilt := spoilt + 1 if disturbed else 0) == MAX_SPOILT:
                    raise UserError(
                        "episodes keep being cut short; make sure that nothing else sets the "
                        "rig's parameters, then go on with --resume"
                    )

    def _prepare(self, controller: str) -> None:
        """The last controller brings the ball back. This one takes over there, afresh."""
        remote = self._remote
        self._centre()
        remote.set("residual_node", controller=controller, scale=self._scale, afresh=True)
        self._centre()
        wanted = self._wanted[controller]
        if not remote.wait(lambda: wanted.items() <= remote.labels.items(), PATIENCE_S):
            raise UserError(
                f"the rig should run {wanted}, but runs {remote.labels}; "
                "residual_node's diagnostics may say why"
            )

    def _centre(self, patient: bool = True) -> None:
        """Wait until the ball rests at the centre. If ``patient``, wait for the operator too."""
        remote, away = self._remote, time.monotonic()

        def rests() -> bool:
            nonlocal away
            if not np.linalg.norm(remote.ball) < START_RADIUS_M:
                away = time.monotonic()
            return time.monotonic() - away > RESTING_S

        while True:
            if not remote.wait(lambda: rests() or not remote.epoch, CENTRING_S):
                print("The ball does not come to rest at the centre; waiting.", flush=True)
            elif remote.epoch:
                return
            elif patient:
                print("Waiting for you to put the ball back and call arm/enable.", flush=True)
                remote.wait(lambda: bool(remote.epoch))
                away = time.monotonic()
            if not patient:
                return

    def _record(self, bag: Path, seed: int) -> None:
        remote, request, epoch = self._remote, self._request, self._remote.epoch
        path, seconds = episode_label(request.reference, seed), request.seconds + OVERRUN_S
        self._recording.open(bag)
        try:
            for change in remote.changes:
                text = String(data=change.model_dump_json())
                self._recording.write(m.RUNNING, serialize_message(text))
            episode = {"episode_reference": request.reference, "episode_s": seconds}
            remote.set("reference_node", episode_seed=seed, **episode)
            remote.wait(
                lambda: remote.labels.get("path") == path or remote.epoch != epoch, PATIENCE_S
            )
            remote.wait(lambda: remote.labels.get("path") != path or remote.epoch != epoch)
        finally:
            self._recording.close()
        remote.set("reference_node", episode_seed=-1)
