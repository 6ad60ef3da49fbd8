# How the number of anchors and the seed move the anchor-model paper's systems. claims.tsv judges each number apart.
#   recipes/open8k/run.sh LibriSpeech speechocean762 --config conf/studies/anchors.yaml --exp exp/anchors
extends: ../default.yaml

recipe:
  systems: anchor

systems:
  svm-dev-none: &swept
    sweep:
      train-anchors.count: [10, 40, 0] # 0 is all of them
      seed: [0, 1, 2]
  svm-meandev-none: *swept
  svm-dev-wccn: *swept
  svm-meandev-wccn: *swept
  svm-dev-vz: *swept
  svm-meandev-vz: *swept
  svm-dev-wccne: *swept
  svm-meandev-wccne: *swept
  svm-dev-vze: *swept
  svm-meandev-vze: *swept
  svm-dev-vzce: *swept
  svm-meandev-vzce: *swept
  svm-meandev-shift: *swept
  dm-shift: *swept
  dm-vz: *swept
  dm-vze: *swept
  dm-correlation: *swept
