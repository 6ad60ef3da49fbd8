# The anchor-model paper: location vectors, scored by SVMs or by distance.
extends: []

systems:
  # Table 1: each normalisation, against the whole development set or against its mean alone.
  svm-dev-none:
    family: anchor
    scorer: svm
    estimate-norm: {chain: none}
    train-svm: {negatives: dev}
  svm-meandev-none:
    family: anchor
    scorer: svm
    estimate-norm: {chain: none}
    train-svm: {negatives: meandev}
  svm-dev-wccn:
    family: anchor
    scorer: svm
    estimate-norm: {chain: WCCN}
    train-svm: {negatives: dev}
  svm-meandev-wccn:
    family: anchor
    scorer: svm
    estimate-norm: {chain: WCCN}
    train-svm: {negatives: meandev}
  svm-dev-vz:
    family: anchor
    scorer: svm
    estimate-norm: {chain: VZ}
    train-svm: {negatives: dev}
  svm-meandev-vz:
    family: anchor
    scorer: svm
    estimate-norm: {chain: VZ}
    train-svm: {negatives: meandev}
  svm-dev-wccne:
    family: anchor
    scorer: svm
    estimate-norm: {chain: [WCCN, E]}
    train-svm: {negatives: dev}
  svm-meandev-wccne:
    family: anchor
    scorer: svm
    estimate-norm: {chain: [WCCN, E]}
    train-svm: {negatives: meandev}
  svm-dev-vze:
    family: anchor
    scorer: svm
    estimate-norm: {chain: [VZ, E]}
    train-svm: {negatives: dev}
  svm-meandev-vze:
    family: anchor
    scorer: svm
    estimate-norm: {chain: [VZ, E]}
    train-svm: {negatives: meandev}
  svm-dev-vzce:
    family: anchor
    scorer: svm
    estimate-norm: {chain: [VZ, C, E]}
    train-svm: {negatives: dev}
  svm-meandev-vzce:
    family: anchor
    scorer: svm
    estimate-norm: {chain: [VZ, C, E]}
    train-svm: {negatives: meandev}

  # The rest of Table 2: the dot product, against the SVM whose one negative is the null vector.
  svm-meandev-shift:
    family: anchor
    scorer: svm
    estimate-norm: {chain: SHIFT}
    train-svm: {negatives: meandev}
  dm-shift:
    family: anchor
    scorer: distance
    estimate-norm: {chain: SHIFT}
    score-distance: {metric: dot}
  dm-vz:
    family: anchor
    scorer: distance
    estimate-norm: {chain: VZ}
    score-distance: {metric: dot}
  dm-vze:
    family: anchor
    scorer: distance
    estimate-norm: {chain: [VZ, E]}
    score-distance: {metric: dot}

  # Equation 8.
  dm-correlation:
    family: anchor
    scorer: distance
    estimate-norm: {chain: none}
    score-distance: {metric: correlation}
