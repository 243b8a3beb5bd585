# A rig file. Copy it, and uncomment the lines that differ on your rig.

plate:
  # size_m: 0.457                     # Side length. [m]
  # thickness_m: 0.00635              # Thickness. [m]
  # mass_kg: 0.68                     # Mass. [kg]
  # offset_m: [0.0, 0.0, 0.142]       # Centre of the top face, in `tool0`. [m]
  # yaw_deg: 0.0                      # Turn from `tool0`'s x axis to the plate's, about z. [°]

ball:
  # radius_m: 0.02                    # Radius. [m]

camera:
  # height_m: 0.8                     # Height above the plate's centre. [m]
  # width_px: 960                     # Width of the simulated image. [px]
  # height_px: 540                    # Height of the simulated image. [px]
  # fov_deg: 42.0                     # Simulated vertical field of view. [°]
  # offset_m: [0.0, 0.0]              # The simulated camera's x and y above the level plate. [m]
  # yaw_deg: 0.0                      # Turn of the simulated camera about the plate's z axis. [°]
  # latency_s: 0.0                    # First guess of the time from exposure to arrival; 0 if unknown. [s]

control:
  # rate_hz: 30.0                     # Ticks a second. [Hz]
  # tilt_limit_rad: 0.15              # Largest norm of a tilt command. [rad]
  # tilt_rate_limit_rad_s: 1.0        # Fastest change of tilt, per axis. [rad/s]

arm:
  # model: ur5e                       # The driver's `ur_type`: ur3, ur5, ur10, ur3e, ur5e, ur7e, ur10e, ur12e, ur16e, ur8long, ur15, ur18, ur20, ur30. Or `custom`, with `dh`.
  # dh: []                            # For `custom`: six rows [d, a, alpha] of standard DH parameters. [m, m, °]
  # home_deg: [0.0, -90.0, 90.0, -90.0, 90.0, 0.0]  # Joint angles at which the plate is level. [°]

driver:
  # controller: scaled_joint_trajectory_controller  # The trajectory controller; `joint_trajectory_controller` from ROS 2 Lyrical on.
  # tf_prefix: ""                     # What the driver puts in front of each joint's name.
  # point_time_s: 0.05                # `time_from_start` of each target. [s]
  # mock_hardware: false              # Do without the program's state and the speed slider. Never on a real arm.

safety:
  # joint_speed_rad_s: 1.8            # Fastest commanded joint speed. [rad/s]
  # max_from_home_rad: 0.5            # Farthest a joint goes from home. [rad]
  # home_tolerance_rad: 0.1           # Enabling is refused with a joint farther from home. [rad]
  # homing_speed_rad_s: 0.1           # Joint speed while homing. [rad/s]
  # following_error_rad: 0.06         # How far a joint may be from all its commands of the last second. [rad]
  # min_singular_value: 0.02          # A pose whose Jacobian has a smaller singular value is singular.
  # command_timeout_s: 0.1            # An older command levels the plate. [s]
  # ball_timeout_s: 0.15              # So does a ball unseen for longer. [s]
  # joints_timeout_s: 0.1             # Older joint states pause the arm; 0.3 s later it latches. [s]
  # latch_after_s: 1.0                # Levelling for this long latches. [s]

markers:
  # size_m: 0.04                      # Side of a marker's black square. [m]
  # offset_m: 0.2                     # Distance of their centres along x and y. [m]
  # shifts_m: [[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [0.0, 0.0]]  # How far from there each was glued; `calibrate` measures it. [m]
  # turns_deg: [0.0, 0.0, 0.0, 0.0]   # The same for each one's turn, anticlockwise. [°]

tracker:
  # hue_deg: 26.0                     # The ball's hue: 0 red, 120 green, 240 blue. [°]
  # hue_tolerance_deg: 20.0           # Largest difference from that hue. [°]
  # min_saturation: 0.6               # Lowest saturation of the ball.
  # min_value: 0.12                   # Lowest brightness of the ball.
  # size_tolerance: 0.15              # Largest relative error of the ball's apparent radius.
  # min_outline: 0.65                 # Fraction of the ball's outline that must be visible and round.
  # edge_margin_m: 0.02               # How far beyond the plate's edge the ball's centre may be. [m]
  # min_plate_area: 0.03              # Smallest fraction of the image that the plate may fill.
  # max_marker_error_m: 0.002         # Largest mean distance of the markers' edges from their places. [m]
  # rectified: by_topic               # Frames are undistorted already: `always`, `never`, or if their topic has `rect`.
  # search_every: 30                  # How often the whole image is searched for markers while tracking. [frames]

pid:
  # kp: 0.7                           # Proportional gain. [rad/m]
  # ki: 0.25                          # Integral gain. [rad/(m s)]
  # kd: 0.6                           # Derivative gain. [rad s/m]
  # kff: 0.13                         # Gain on the reference's acceleration. [rad s²/m]
  # error_clip_m: 0.02                # Largest error that is integrated. [m]
  # integral_clip_rad: 0.03           # Largest integral term. [rad]

pid_robust:
  # kp: 0.35                          # Proportional gain. [rad/m]
  # ki: 0.06                          # Integral gain. [rad/(m s)]
  # kd: 0.32                          # Derivative gain. [rad s/m]
  # kff: 0.15                         # Gain on the reference's acceleration. [rad s²/m]
  # error_clip_m: 0.02                # Largest error that is integrated. [m]
  # integral_clip_rad: 0.03           # Largest integral term. [rad]

residual:
  # bound: 0.3                        # Largest correction per axis, in tilt limits.
  # scale: 1.0                        # Fraction of the correction that is applied.

mpc:
  # velocity_s: 0.177                 # Weight of the velocity error. [s]
  # smoothness: 0.0165                # Weight of the command's rate. [m s/rad]
  # final: 2.42                       # Factor on the errors at the horizon's end.
  # admm_rho: 0.00699                 # The solver's step parameter. [m² s/rad²]
  # edge_m: 0.0206                    # Distance from the edge at which a predicted position is penalised. [m]
  # edge_weight: 2.96                 # Weight of positions that near the edge.

adaptive:
  # kp: 22.0                          # Acceleration per metre of error. [1/s²]
  # kd: 11.0                          # Acceleration per m/s of error. [1/s]
  # tilt: 12.0                        # Rate at which the tilt's error is closed, beyond the arm's own. [1/s]
  # smoothing: 0.05                   # Weight of the last command, beside 1 for the law's.

kalman:
  # acceleration_m_s2: 0.5            # Process noise, one sigma. [m/s²]
  # noise_m: 0.002                    # Measurement noise, one sigma. [m]
  # start_speed_m_s: 0.1              # Sigma of the first velocity. [m/s]
  # lost_after_s: 0.35                # How long to coast without a measurement before the ball is lost. [s]
  # jump_m: 0.1                       # A measurement this far from the prediction restarts the filter. [m]

reference:
  # shape: hold                       # `hold`, `circle`, `square`, `figure8`, or a `.csv` file.
  # size_m: 0.08                      # Radius, or half the square's side. [m]
  # period_s: 10.0                    # Time for one lap. [s]
  # target: [0.0, 0.0]                # The point of `hold`. [m]
  # blend_s: 2.0                      # Least time to blend into a new path. [s]
  # margin_m: 0.04                    # Paths stay this far inside the plate's edge. [m]

controllers:  # Names for controllers with parameters.
  # soft: {use: pid, kp: 0.3}
