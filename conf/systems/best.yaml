# The most accurate system that the toolkit builds: one supervector SVM on four front ends, which err on different
# trials. docs/further-methods.md gives the reasons.
extends: []

systems:
  best:
    family: best
    scorer: fusion
    fuse: [best-mel, best-linear, best-harmonic, best-plp]

  best-mel:
    extract-features:
      {type: mfcc, filters: 40, cepstra: 28, energy: false, deltas: 1, delta-width: 3, normalize: mean,
       vad-threshold: 0, vad-range: 60}
    train-ubm: {gaussians: 128, passes: 4}
    # All four parts have the rest in common.
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    score-norm: t
    augment-features: &augmented {enabled: true}
    extract-vectors: &relevance {relevance: 4}
    estimate-norm: &nap {chain: [SHIFT, E, NAP, E], nap-rank: 40}
    train-svm: &negatives {negatives: dev}
    train-feature-map: &unused {enabled: false}
    train-hlda: *unused
    transform-features: &untransformed {normalize: none}

  # Evenly spaced filters resolve the higher formants, which mel filters blur.
  best-linear:
    extract-features:
      {type: lfcc, filters: 32, cepstra: 24, energy: false, deltas: 1, normalize: mean, vad-threshold: 0, vad-range: 60}
    train-ubm: {gaussians: 128, passes: 4}
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    score-norm: t
    augment-features: *augmented
    extract-vectors: *relevance
    estimate-norm: *nap
    train-svm: *negatives
    train-feature-map: *unused
    train-hlda: *unused
    transform-features: *untransformed

  # Long frames and narrow filters resolve the harmonics of the pitch.
  best-harmonic:
    extract-features:
      {type: mfcc, frame-ms: 50, filters: 60, cepstra: 40, energy: false, deltas: 1, normalize: mean,
       vad-threshold: 0, vad-range: 60}
    train-ubm: {gaussians: 64, passes: 4}
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    score-norm: t
    augment-features: *augmented
    extract-vectors: *relevance
    estimate-norm: *nap
    train-svm: *negatives
    train-feature-map: *unused
    train-hlda: *unused
    transform-features: *untransformed

  # This part keeps only clear speech, so noise in the pauses does not reach it.
  best-plp:
    extract-features:
      {type: plp, filters: 30, cepstra: 20, energy: false, deltas: 1, normalize: mean}
    train-ubm: {gaussians: 128, passes: 4}
    scorer: svm
    vectors: supervector
    enroll-per: utterance
    score-norm: t
    augment-features: *augmented
    extract-vectors: *relevance
    estimate-norm: *nap
    train-svm: *negatives
    train-feature-map: *unused
    train-hlda: *unused
    transform-features: *untransformed
