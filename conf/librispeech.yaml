# Wideband read speech.
extends: default.yaml

recipe:
  systems: [anchor, ivector]

extract-features: {sample-rate: 16000, filters: 30, cepstra: 20}
train-ubm: {gaussians: 512}
