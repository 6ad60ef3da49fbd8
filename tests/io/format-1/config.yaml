# The archives beside this file come from `recipes/demo/run.sh --config config.yaml`, so their speech is synthetic.
# They stand for what users have stored: never make them again, but add a folder for a new format.
recipe: {systems: fused}
prepare-demo: {anchors: 4, background: 4, clients: 6}
extract-features: {cepstra: 4, deltas: 1, vad: mlp, shift-ms: 50}
train-vad: {hidden: 4}
train-feature-map: {enabled: true, gaussians: 2, clusters: 2}
train-hlda: {enabled: true, gaussians: 8, dimension: 4}
train-ubm: {gaussians: 4}
train-clients: {gaussians: 2}
train-ivector: {rank: 3}
systems:
  fused: {scorer: fusion, fuse: [svm-dev-vz, ivector-plda, gmm-svm, lr-sph]}
