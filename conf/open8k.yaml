# The benchmark runs with the default settings.
extends: default.yaml

recipe:
  systems: [anchor, kernel]
