episode: {ticks: 45, settle_s: 0.5}
kalman: {lost_after_s: 0.4}
domains:
  my lab: {delay_s: 0.1, rolling_resistance: [0.002, 0.006], frame_loss: 0.05}
training: {lanes: 8, width: 16, minibatch: 128, hard_share: 0.3, ranges: {lag_s: [0.1, 0.2]}}
