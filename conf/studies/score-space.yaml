# The defaults of the score-space systems, one setting at a time.
#   recipes/open8k/run.sh LibriSpeech speechocean762 --config conf/studies/score-space.yaml --exp exp/score-space
extends: ../default.yaml

recipe:
  systems: [gmm-lr, fisher, lr, lr-variance-floor, lr-whitening-floor]

systems:
  gmm-lr: &sizes
    sweep: {train-clients.gaussians: [8, 16, 32, 64]}
  fisher: *sizes
  lr: *sizes
  lr-variance-floor:
    scorer: sequence-svm
    sweep: {train-clients.variance-floor: [0.01, 0.1, 0.3, 0.6]}
  lr-whitening-floor:
    scorer: sequence-svm
    sweep: {train-sequence-svm.whitening-floor: [0, 0.5, 1]}
