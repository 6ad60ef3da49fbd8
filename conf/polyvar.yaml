# The score-space kernel paper on PolyVar.
# For audio without a header, add `raw: alaw` under both `extract-features:` and `train-vad:`.
extends: frontend/kernel-paper.yaml

recipe:
  systems: kernel

train-ubm:
  gaussians: 1000
train-clients:
  gaussians: 200

# The paper scales every dimension to unit variance. With far less speech than it has, go back to the default of 0.5.
train-sequence-svm:
  whitening-floor: 0
