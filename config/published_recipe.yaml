# The recipe of the study at https://holdurpla7e.org: no observer, two layers of 256, 16
# environments, rollouts of 1,024, batches of 256 and 10 epochs. The task, the reward and the
# network's symmetry stay ballplate's.
training:
  width: 256
  lanes: 16
  rollout_ticks: 1024
  minibatch: 256
  epochs: 10
  learning_rate: 3.0e-4  # Stable-Baselines3's default; ours suits one epoch of large batches
  steps: 2000000
  inputs:
    [kalman_position, kalman_error, kalman_velocity_error, tilt, pid, pid_integral,
     last_command_minus_pid, reference_velocity, reference_bend_0.35s, reference_bend_0.7s,
     reference_bend_1s]
