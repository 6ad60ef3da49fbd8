# The synthetic experiment behind this bundle, which svkit 0.2.0 ran with recipes/demo/run.sh.
# It was tried on ../format-1/take.flac. A local path in the attributes of the bundle was made relative.
prepare-demo: {anchors: 3, background: 4, clients: 6}
extract-features: {cepstra: 3, deltas: 0, shift-ms: 100, vad: energy}
train-ubm: {gaussians: 2, passes: 1}
train-clients: {gaussians: 2}
train-ivector: {rank: 3, passes: 1}
systems:
  plda-s: {scorer: plda, vectors: ivector, enroll-per: utterance, score-norm: s}
  map-s: {scorer: gmm, train-clients: {method: map}, score-norm: s}
  svm-t: {scorer: svm, vectors: anchor, score-norm: t}
  all: {scorer: fusion, fuse: [plda-s, map-s, svm-t, lr-sph]}
