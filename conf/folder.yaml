# Your own recordings. The recipe sizes the models to the data; a size that is set here wins.
extends: default.yaml

recipe:
  systems: [svm-meandev-vze, lr-sph, ivector] # one system of each paper, and the standard ones
