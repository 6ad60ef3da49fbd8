# The most accurate system that the toolkit builds.
extends: []

systems:
  best:
    family: best
    scorer: fusion
    fuse: [best-svm, best-plda]

  best-svm:
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    score-norm: t
    extract-features: {cepstra: 20}
    train-ubm: {gaussians: 128}
    estimate-norm: {chain: [SHIFT, E, NAP, E]}
  best-plda:
    scorer: plda
    vectors: ivector
    enroll-per: utterance
    score-norm: s
    extract-features: {cepstra: 20}
    train-ubm: {gaussians: 128}
    estimate-norm: {chain: [SHIFT, E]}
