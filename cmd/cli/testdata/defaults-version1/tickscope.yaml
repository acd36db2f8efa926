# This stands for the files that users have, so it is never edited.
version: 1
protocol: ../version1/kart.yaml
sim-tolerance: 1e-4
check:
  fail-on: [none]
  budget:
    - s2c.kbit_per_s < 1000
    - c2s.kbit_per_s < 1
