# What each step of neural-best adds to a network's cosine, and what the degraded copies of the background add.
#   recipes/librispeech/run.sh LibriSpeech --short-enrolment --config conf/studies/back-end.yaml --exp exp/back-end
extends: ../default.yaml

recipe:
  systems: [neural-cosine, neural-best]

systems:
  neural-best:
    sweep:
      estimate-norm.chain: [[E, MCAP], [E, MCAP, WCAP], [E, MCAP, WCAP, TCAP]]
      augment-embeddings.enabled: [false, true]
