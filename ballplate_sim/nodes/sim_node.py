"""``sim_node``: the plant in lock step. It steps when a command arrives, and never sleeps."""

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

from ballplate_control.episode import Episode
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, WARN, BaseNode, Health
from ballplate_control.nodes.common.frames import allow_large_messages
from ballplate_control.nodes.common.running import run_node
from ballplate_sim.domains import BatchDomain, draw
from ballplate_sim.plant import Plant


class SimNode(BaseNode):
    """Begins a batch once it has both its announcement and its domain."""

    def __init__(self) -> None:
        super().__init__("sim_node")
        self._camera = None
        if self.option("sensing", "position", "`position` or `camera`.") == "camera":
            from ballplate_sim.nodes.camera_output import CameraOutput

            self._camera = CameraOutput(self)
        self._outputs = {
            topic: self.publisher(topic)
            for topic in (m.BALL_MEASURED, m.BALL_TRUTH, m.PLATE_STATE, m.CLOCK)
        }
        self._episode: Episode | None = None
        self._domain: BatchDomain | None = None
        self._plant: Plant | None = None
        #: The stamp of the tick whose command is due, and the first that is not yet recorded.
        self._awaited_ns: int | None = None
        self._recorded_ns = 0
        self.subscribe(m.EPISODE, self._on_episode)
        self.subscribe(m.EPISODE_DOMAIN, self._on_domain)
        self.subscribe(m.EPISODE_RECORDED, self._on_recorded)
        self.subscribe(m.TILT_COMMAND, self._on_command)

    def health(self) -> Health:
        """Says whether it has work."""
        return (OK, "running") if self._plant else (WARN, "waiting for an episode")

    def _on_episode(self, message: String) -> None:
        self._episode = Episode.model_validate_json(message.data)
        self._begin()

    def _on_domain(self, message: String) -> None:
        self._domain = BatchDomain.model_validate_json(message.data)
        self._begin()

    def _begin(self) -> None:
        episode, values = self._episode, self._domain
        self._plant = self._awaited_ns = None
        if episode and values and episode.epoch == values.epoch:
            names = episode.domains or [""] * len(episode.seeds)
            domains = [values.others.get(name, values.domain) for name in names]
            draws = list(map(draw, domains, episode.seeds))
            self._plant = Plant(self.rig, draws, episode.ticks, threads=values.threads)
            self._recorded_ns = episode.start_ns
            self._publish_tick()

    def _on_recorded(self, header: Header) -> None:
        self._recorded_ns = max(self._recorded_ns, m.stamp_ns(header))
        if self._awaited_ns is None:
            self._publish_tick()

    def _on_command(self, command: JointState) -> None:
        if self._plant and m.stamp_ns(command.header) == self._awaited_ns:
            self._plant.step(m.pairs(command.position))
            self._awaited_ns = None
            self._publish_tick()

    def _publish_tick(self) -> None:
        """Publish the plant's tick, unless the batch is over or the recorder lags."""
        episode, plant = self._episode, self._plant
        if not (episode and plant):
            return
        tick = int(plant.world.tick[0])
        if tick >= min(episode.ticks, episode.tick_at(self._recorded_ns) + m.MAX_LAG_TICKS):
            return
        self._awaited_ns = episode.start_ns + tick * episode.tick_ns
        header = m.make_header(self._awaited_ns, episode.epoch)

        def publish(topic: m.Topic, axes: tuple[str, str], position: m.Array) -> None:
            message = m.joint_state(header, episode.names(axes), position=position)
            self._outputs[topic].publish(message)

        if self._camera:
            self._camera.publish(header, *plant.sensor.scene())
        else:
            publish(m.BALL_MEASURED, m.BALL, plant.measure())
        publish(m.PLATE_STATE, m.TILT, plant.world.tilt)
        publish(m.BALL_TRUTH, m.BALL, plant.world.ball)
        self._outputs[m.CLOCK].publish(Clock(clock=header.stamp))


def main() -> None:
    """Run the node."""
    allow_large_messages()
    run_node(SimNode)
