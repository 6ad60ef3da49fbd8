# What each part of the front end does to a GMM-UBM. Judge it across sessions: within one, the channel helps.
#   recipes/librispeech/run.sh LibriSpeech --short-enrolment --config conf/studies/front-end.yaml --exp exp/front-end
extends: ../default.yaml

recipe:
  systems: [detectors, normalisations, anchor-paper-parts]

systems:
  detectors:
    extends: gmm-ubm
    sweep: {extract-features.vad: [speech, energy, mlp, none]}
  normalisations:
    extends: gmm-ubm
    sweep: {extract-features.normalize: [none, mean, mean-variance, sliding-mean, warp]}
  anchor-paper-parts:
    extends: gmm-ubm
    extract-features: {type: plp, energy: false, deltas: 3, normalize: none}
    sweep:
      extract-features.rasta: [false, true]
      train-feature-map.enabled: [false, true]
      transform-features.normalize: [none, heq]
      train-hlda.enabled: [false, true]
