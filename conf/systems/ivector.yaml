# The standard systems that the papers' ones are compared with.
extends: []

systems:
  gmm-ubm:
    family: ivector
    scorer: gmm
    train-clients: {method: map}
  supervector-nap:
    family: ivector
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    estimate-norm: {chain: [SHIFT, E, NAP, E]}
    train-svm: {negatives: dev}
  ivector-cosine:
    family: ivector
    scorer: distance
    vectors: ivector
    enroll-per: utterance
    estimate-norm: {chain: [SHIFT, E, WCCN]}
    score-distance: {metric: cosine}
  ivector-plda:
    family: ivector
    scorer: plda
    vectors: ivector
    enroll-per: utterance
    estimate-norm: {chain: [SHIFT, E]}
