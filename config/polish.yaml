# The second stage of the shipped policy, for --init after a default run. It gives up a little
# precision for fewer drops and a calmer plate.
training:
  steps: 7000000
  learning_rate: 7.0e-4
  minibatch: 2048
  initial_std: 0.22
  final_std: 0.15
  gamma: 0.975
  gae_lambda: 0.85
  hard_share: 0.35
  reward: {drop: 300, tilt_rate: 0.065}
