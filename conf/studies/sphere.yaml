# When spherical normalisation helps: claims.tsv has its effect for each d, with a hard and with a soft margin.
#   recipes/open8k/run.sh LibriSpeech speechocean762 --config conf/studies/sphere.yaml --exp exp/sphere
extends: ../default.yaml

recipe:
  systems: [fisher, fisher-sph, lr, lr-sph]

systems:
  fisher: &plain
    sweep: {train-sequence-svm.c: [1, 10000]}
  lr: *plain
  fisher-sph: &spherical
    sweep:
      train-sequence-svm.c: [1, 10000]
      train-sequence-svm.d: [1, 100]
  lr-sph: *spherical
