# The anchor-model paper's front end. The paper names its parts; their order and sizes are ours.
extract-features:
  type: plp
  frame-ms: 25
  rasta: true
  cepstra: 13
  energy: false # c0
  deltas: 3 # 52 dimensions
  normalize: none

train-feature-map:
  enabled: true

transform-features:
  normalize: heq

train-hlda:
  enabled: true
  dimension: 39
