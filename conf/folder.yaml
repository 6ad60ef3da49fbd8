# Your own recordings. The recipe sizes the models to the data; a size that is set here wins.
extends: default.yaml

recipe:
  systems: [anchor, ivector]
