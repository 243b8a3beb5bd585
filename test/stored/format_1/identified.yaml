reference:
  shape: figure8
  size_m: 0.1
  period_s: 6.0
safety:
  joints_timeout_s: 0.4
training:
  ranges:
    gravity_scale:
    - 0.671
    - 1.51
    rolling_resistance:
    - 0.00141
    - 0.00318
    noise_m:
    - 0.00124
    - 0.00278
    frame_loss:
    - 0.0187
    - 0.0421
    delay_s:
    - 0.06
    - 0.135
    lag_s:
    - 0.099
    - 0.223
    tilt_bias_rad:
    - 0.00335
    - 0.00754
domains:
  my_rig:
    gravity_scale: 1.01
    rolling_resistance: 0.00212
    noise_m: 0.00186
    frame_loss: 0.0281
    delay_s: 0.09
    lag_s: 0.148
    tilt_bias_rad: 0.00503
