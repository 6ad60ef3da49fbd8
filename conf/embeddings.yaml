# Vectors from another toolkit, and a list like VoxCeleb's.
extends: default.yaml

recipe:
  systems: [neural]

evaluate: {costs: voxceleb}
