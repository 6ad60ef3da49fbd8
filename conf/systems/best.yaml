# The most accurate system without a pretrained network: three parts that err on different trials.
# docs/further-methods.md gives the reasons.
extends: []

systems:
  best:
    family: best
    scorer: fusion
    fuse: [best-mel, best-linear, best-gmm]

  # What the parts have in common. It has no scorer, so it does not run by itself.
  best-part:
    extract-features: {wideband: true, vad: speech, vad-range: 60, normalize: mean}
    train-feature-map: {enabled: false}
    train-hlda: {enabled: false}
    transform-features: {normalize: none}
    train-ubm: {passes: 4}

  best-mel:
    extends: best-part
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    score-norm: t
    extract-features: {type: mfcc, filters: 30, cepstra: 20, energy: false, deltas: 1}
    augment-features: {enabled: true}
    train-ubm: {gaussians: 64}
    extract-vectors: {relevance: 4}
    estimate-norm: {chain: [SHIFT, E, NAP, E], nap-rank: 20}
    train-svm: {negatives: dev}

  # Evenly spaced filters resolve the higher formants, which mel filters blur.
  best-linear:
    extends: best-mel
    extract-features: {type: lfcc, filters: 40, cepstra: 30, normalize: mean-variance}
    train-ubm: {gaussians: 32}
    estimate-norm: {chain: [SHIFT, E]}

  # A coarse envelope and its movement, which change least from one session to the next.
  best-gmm:
    extends: best-part
    scorer: gmm
    extract-features: {type: mfcc, filters: 30, cepstra: 16, energy: true, deltas: 2}
    train-ubm: {gaussians: 128}
    train-clients: {method: map}

  # Two more front ends, for fusions of your own. Long frames and narrow filters resolve the harmonics of the pitch.
  best-harmonic:
    extends: best-mel
    extract-features: {frame-ms: 50, filters: 60, cepstra: 40}
    train-ubm: {gaussians: 32}

  best-plp:
    extends: best-mel
    extract-features: {type: plp}
