# The score-space paper: client mixtures, and SVMs on the derivatives of their likelihood. The order is Table 2's.
# Each system sets only what its name says, so the stages' own sections reach all of them.
extends: []

systems:
  # The baselines: equations 1, 2 and 3.
  gmm:
    family: kernel
    scorer: gmm
    score-gmm: {score: likelihood}
  gmm-lr:
    family: kernel
    scorer: gmm
    score-gmm: {score: ratio}
  gmm-svm:
    family: kernel
    scorer: gmm-svm

  # The Fisher kernel: equations 6 and 7, and with -sph, 13.
  fisher:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: likelihood}
  fisher-sph:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: likelihood, spherical: true}
  fisher-arg:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: likelihood, operator: argument}
  fisher-arg-sph:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: likelihood, operator: argument, spherical: true}

  # The likelihood-ratio kernel: equations 9 and 10.
  lr:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: ratio}
  lr-sph:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: ratio, spherical: true}
  lr-arg:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: ratio, operator: argument}
  lr-arg-sph:
    family: kernel
    scorer: sequence-svm
    train-sequence-svm: {space: ratio, operator: argument, spherical: true}
