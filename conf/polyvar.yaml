# The score-space kernel paper on PolyVar.
# For audio without a header, add `raw: alaw` under both `extract-features:` and `train-vad:`.
extends: frontend/kernel-paper.yaml

recipe:
  systems: kernel

train-ubm:
  gaussians: 1000
train-clients:
  gaussians: 200
