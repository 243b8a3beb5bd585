# The default training, for a policy that does not see the observer.
training:
  inputs:
    [kalman_position, kalman_error, kalman_velocity_error, tilt, pid, pid_integral,
     last_command_minus_pid, reference_velocity, reference_bend_0.35s, reference_bend_0.7s,
     reference_bend_1s]
