# Wideband interviews. The kernel family would train a mixture and an SVM for each of some 4,700 single utterances.
extends: default.yaml

recipe:
  systems: [anchor, ivector]

prepare-voxceleb:
  background: 16000

extract-features: {sample-rate: 16000, filters: 30, cepstra: 20}
train-ubm: {gaussians: 1024}
evaluate: {costs: voxceleb}
