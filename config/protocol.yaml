# The benchmark's fixed values, which are the defaults.

arm:
  model: ur5e                         # The driver's `ur_type`: ur3, ur5, ur10, ur3e, ur5e, ur7e, ur10e, ur12e, ur16e, ur8long, ur15, ur18, ur20, ur30. Or `custom`, with `dh`.
  dh: []                              # For `custom`: six rows [d, a, alpha] of standard DH parameters. [m, m, °]
  home_deg: [0.0, -90.0, 90.0, -90.0, 90.0, 0.0]  # Joint angles at which the plate is level. [°]

plate:
  size_m: 0.457                       # Side length. [m]
  thickness_m: 0.00635                # Thickness. [m]
  mass_kg: 0.68                       # Mass. [kg]
  offset_m: [0.0, 0.0, 0.142]         # Centre of the top face, in `tool0`. [m]
  yaw_deg: 0.0                        # Turn from `tool0`'s x axis to the plate's, about z. [°]

ball:
  radius_m: 0.02                      # Radius. [m]

control:
  rate_hz: 30.0                       # Ticks a second. [Hz]
  tilt_limit_rad: 0.15                # Largest norm of a tilt command. [rad]
  tilt_rate_limit_rad_s: 1.0          # Fastest change of tilt, per axis. [rad/s]

kalman:
  acceleration_m_s2: 0.5              # Process noise, one sigma. [m/s²]
  noise_m: 0.002                      # Measurement noise, one sigma. [m]
  start_speed_m_s: 0.1                # Sigma of the first velocity. [m/s]
  lost_after_s: 0.35                  # How long to coast without a measurement before the ball is lost. [s]
  jump_m: 0.1                         # A measurement this far from the prediction restarts the filter. [m]

pid:
  kp: 0.7                             # Proportional gain. [rad/m]
  ki: 0.25                            # Integral gain. [rad/(m s)]
  kd: 0.6                             # Derivative gain. [rad s/m]
  kff: 0.13                           # Gain on the reference's acceleration. [rad s²/m]
  error_clip_m: 0.02                  # Largest error that is integrated. [m]
  integral_clip_rad: 0.03             # Largest integral term. [rad]

pid_robust:
  kp: 0.35                            # Proportional gain. [rad/m]
  ki: 0.06                            # Integral gain. [rad/(m s)]
  kd: 0.32                            # Derivative gain. [rad s/m]
  kff: 0.15                           # Gain on the reference's acceleration. [rad s²/m]
  error_clip_m: 0.02                  # Largest error that is integrated. [m]
  integral_clip_rad: 0.03             # Largest integral term. [rad]

residual:
  bound: 0.3                          # Largest correction per axis, in tilt limits.
  scale: 1.0                          # Fraction of the correction that is applied.

episode:
  ticks: 600                          # Its length.
  settle_s: 5.0                       # When the settled metrics begin. [s]
  recovered_m: 0.01                   # The ball has recovered from a push once it stays this close. [m]

domains:
  standard:
    gravity_scale: 1.0                  # Times 9.81 m/s². From 0.05 to 5.
    friction: 0.5                       # Sliding friction of ball on plate. From 0.01 to 3.
    rolling_resistance: 0.002           # The ball rests while tan(tilt) is below it. From 0 to 0.1.
    ball_mass_kg: 0.0027                # The ball's mass. From 0.0005 to 2. [kg]
    ball_inertia: 0.6667                # I / (m r²): 0.6667 is hollow, 0.4 solid. From 0.1 to 1.
    noise_m: 0.002                      # Sigma of the measurement, per axis. From 0 to 0.02. [m]
    frame_loss: 0.0                     # Chance of no measurement in a tick. From 0 to 0.9.
    delay_s: 0.0667                     # Delay of the command, rounded to ticks. From 0 to 1. [s]
    lag_s: 0.15                         # The actuator's time constant. From 0 to 2. [s]
    tilt_bias_rad: 0.005                # Level error that the joints do not show. From 0 to 0.1. [rad]
    push_m_s: 0.0                       # Speed that a push adds, at 6 s and every 5 s after. From 0 to 2. [m/s]
    camera_latency_s: 0.0               # The measurement shows the ball this long ago. From 0 to 0.5. [s]
    camera_jitter_s: 0.0                # Each frame's age varies by up to this either way. From 0 to 0.1. [s]
    outlier_rate: 0.0                   # Chance that a measurement is 40 mm off. From 0 to 0.5.
    dome_m: 0.0                         # Fall of the surface, centre to edge. Negative is a bowl. From -0.02 to 0.02. [m]
    waviness_rad: 0.0                   # Slope of each of three waves in the surface. From 0 to 0.05. [rad]
    imbalance_m: 0.0                    # Offset of the ball's centre of mass. From 0 to 0.002. [m]
    swing_s: 0.0                        # T in T² θ'' + `lag_s` θ' + θ = u: the arm can overshoot. From 0 to 1. [s]
  slippery: {friction: 0.2, rolling_resistance: 0.0002}
  sticky: {friction: 0.9, rolling_resistance: 0.01}
  heavy_ball: {ball_mass_kg: 0.005, ball_inertia: 0.4}
  low_gravity: {gravity_scale: 0.5}
  high_gravity: {gravity_scale: 1.5}
  noisy_vision: {noise_m: 0.005}
  high_latency: {delay_s: 0.2}
  full_dr: {gravity_scale: [0.5, 1.5], friction: [0.2, 0.9], rolling_resistance: [0.0002, 0.01], ball_mass_kg: [0.002, 0.005], ball_inertia: [0.4, 0.6667], noise_m: [0.0, 0.005], delay_s: [0.0333, 0.2]}
  slow_camera: {camera_latency_s: 0.1}
  flaky_camera: {camera_latency_s: 0.05, camera_jitter_s: 0.015, outlier_rate: 0.01}
  warped_plate: {dome_m: 0.002, waviness_rad: 0.002}
  lopsided_ball: {imbalance_m: 0.0002}
  springy_arm: {lag_s: 0.1, swing_s: 0.1}
  lab: {camera_latency_s: [0.03, 0.1], camera_jitter_s: [0.0, 0.01], outlier_rate: [0.0, 0.005], noise_m: [0.0005, 0.002], dome_m: [-0.002, 0.002], waviness_rad: [0.0, 0.002], imbalance_m: [0.0, 0.0002], delay_s: 0.0333, lag_s: [0.06, 0.15], swing_s: [0.02, 0.07], rolling_resistance: [0.0002, 0.005]}
