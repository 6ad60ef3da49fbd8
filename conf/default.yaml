# The base of every experiment: the built-in settings, and every named system.
# `svk show-config` prints all settings with their values.
extends:
  - systems/anchor.yaml
  - systems/kernel.yaml
  - systems/ivector.yaml
  - systems/best.yaml
  - systems/neural.yaml

recipe:
  systems: [anchor, kernel]
