# Two domains of your own. Each is `standard` plus the keys given.
domains:
  my_lab: {delay_s: 0.1, rolling_resistance: [0.002, 0.006]}
  pushed: {push_m_s: 0.15}
