# The score-space kernel paper's front end: 12 PLP cepstra and energy, with two derivatives.
extract-features:
  type: plp
  frame-ms: 32
  cepstra: 13
  energy: true
  deltas: 2
  vad: mlp # the recipes train it on the UBM's data
  vad-screen: true # not in the paper: the MLP alone would take a ring tone for speech
  normalize: mean
