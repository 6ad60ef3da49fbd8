# The vectors of a pretrained network, or imported ones, with each back end. docs/back-end.md gives the reasons.
extends: []

systems:
  # As the makers of a network score it: the cosine to the mean of the enrolment's unit vectors.
  neural-cosine:
    family: neural
    vectors: network
    scorer: distance
    needs-background: false
    estimate-norm: {chain: none}
    score-distance: {metric: cosine, average: normalised}

  neural-asnorm:
    family: neural
    extends: neural-cosine
    needs-background: true
    augment-embeddings: {enabled: true}
    estimate-norm: {chain: [E, MCAP]}
    score-norm: s
    normalize-scores: {top: 300}

  neural-svm:
    family: neural
    vectors: network
    scorer: svm
    augment-embeddings: {enabled: true}
    estimate-norm: {chain: [E, SHIFT, E]}
    train-svm: {negatives: dev}

  neural-plda:
    family: neural
    vectors: network
    scorer: plda
    augment-embeddings: {enabled: true}
    estimate-norm: {chain: [E, SHIFT, E]}

  # A network's space is nearly right as it is, so every step is a gentle one.
  neural-best:
    family: neural
    vectors: network
    scorer: distance
    needs-background: false
    augment-embeddings: {enabled: true}
    estimate-norm: {chain: [E, MCAP, WCAP, TCAP]}
    score-distance: {metric: corrected}
