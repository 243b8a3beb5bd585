rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    config: '{"arm":{"model":"ur5e","dh":[],"home_deg":[0.0,-90.0,90.0,-90.0,90.0,0.0]},"plate":{"size_m":0.457,"thickness_m":0.00635,"mass_kg":0.68,"offset_m":[0.0,0.0,0.142],"yaw_deg":0.0},"ball":{"radius_m":0.02},"markers":{"size_m":0.04,"offset_m":0.2},"camera":{"height_m":0.8,"width_px":960,"height_px":540,"fov_deg":42.0,"offset_m":[0.0,0.0],"yaw_deg":0.0,"latency_s":0.0},"tracker":{"hue_deg":26.0,"hue_tolerance_deg":20.0,"min_saturation":0.6,"min_value":0.12,"size_tolerance":0.15,"min_outline":0.65,"edge_margin_m":0.02,"min_plate_area":0.03,"max_marker_error_m":0.002,"search_every":30},"control":{"rate_hz":30.0,"tilt_limit_rad":0.15,"tilt_rate_limit_rad_s":1.0},"kalman":{"acceleration_m_s2":0.5,"noise_m":0.002,"start_speed_m_s":0.1,"lost_after_s":0.4,"jump_m":0.1},"pid":{"kp":0.7,"ki":0.25,"kd":0.6,"kff":0.13,"error_clip_m":0.02,"integral_clip_rad":0.03},"pid_robust":{"kp":0.35,"ki":0.06,"kd":0.32,"kff":0.15,"error_clip_m":0.02,"integral_clip_rad":0.03},"residual":{"bound":0.3,"scale":1.0},"mpc":{"velocity_s":0.177,"smoothness":0.0165,"final":2.42,"admm_rho":0.00699,"edge_m":0.0206,"edge_weight":2.96},"reference":{"shape":"hold","size_m":0.08,"period_s":10.0,"target":[0.0,0.0],"blend_s":2.0,"margin_m":0.04},"driver":{"controller":"scaled_joint_trajectory_controller","tf_prefix":"","point_time_s":0.05,"mock_hardware":false},"safety":{"joint_speed_rad_s":1.8,"max_from_home_rad":0.5,"home_tolerance_rad":0.1,"homing_speed_rad_s":0.1,"following_error_rad":0.06,"min_singular_value":0.02,"command_timeout_s":0.1,"ball_timeout_s":0.15,"joints_timeout_s":0.1,"latch_after_s":1.0},"episode":{"ticks":45,"settle_s":0.5,"recovered_m":0.01}}'
  duration:
    nanoseconds: 1466666652
  files:
  - duration:
      nanoseconds: 1466666652
    message_count: 317
    path: my_lab-e283ee3c__residual.mcap
    starting_time:
      nanoseconds_since_epoch: 4599999964
  message_count: 317
  relative_file_paths:
  - my_lab-e283ee3c__residual.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 4599999964
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /recorded/episode
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 1
    topic_metadata:
      name: /recorded/episode/domain
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 45
    topic_metadata:
      name: /recorded/ball/truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 45
    topic_metadata:
      name: /recorded/plate/state
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 45
    topic_metadata:
      name: /recorded/ball/state
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 45
    topic_metadata:
      name: /recorded/reference
      offered_qos_profiles: ''
      serialization_format: cdr
      type: trajectory_msgs/msg/JointTrajectory
      type_description_hash: 
        RIHS01_179b33eba59d676f6d967ac71fe35e7ca2f64b2f3928f4a018cec115e213796e
  - message_count: 45
    topic_metadata:
      name: /recorded/tilt/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 45
    topic_metadata:
      name: /recorded/ball/measured
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 45
    topic_metadata:
      name: /recorded/tilt/pid
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  version: 8
