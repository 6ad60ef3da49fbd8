# The anchor-model paper on the male core trials of NIST SRE 2006.
extends: frontend/anchor-paper.yaml

recipe:
  systems: anchor

prepare-switchboard: {hours: 40, male-anchors: 160, female-anchors: 140}
prepare-sre04: {gender: m} # of the trials that set the threshold; the background has both genders
prepare-sre06: {gender: m}

train-ubm:
  gaussians: 2048

# The paper's within-speaker covariance. It needs at least as many utterances, less speakers, as there are anchors.
estimate-norm:
  covariance: plain
