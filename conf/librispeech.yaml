# Wideband read speech. More training parts can be added, such as train-clean-360.
extends: default.yaml

recipe:
  systems: [anchor, ivector]

prepare-librispeech:
  train-parts: [train-clean-100]
  test-parts: [dev-clean, test-clean]

extract-features: {sample-rate: 16000, filters: 30, cepstra: 20}
train-ubm: {gaussians: 512}
