# Both papers' systems on the synthetic corpus, with models small enough for its half hour of speech.
extends: default.yaml

recipe:
  systems: [anchor, kernel]

train-ubm:
  gaussians: 64
train-clients:
  gaussians: 16

# For --systems best.
systems:
  best-mel: &small {train-ubm: {gaussians: 32}}
  best-gmm: *small
