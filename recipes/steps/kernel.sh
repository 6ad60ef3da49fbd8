# shellcheck shell=bash
# The kernel family: client mixtures, their likelihoods, and SVMs in their score spaces.

# make_clients NAME: sets $clients to the models of a data directory.
make_clients() {
  make_ubm
  make_features "$1"
  clients=$exp/models/clients$(variant "$ubm_stages train-clients")/$1.h5
  heavy_step 3 train-clients "$ubm" "$features/$1.h5" "$clients"
}

# Each scorer takes ENROLL TEST TRIALS SCORES, where the first two name data directories.
score_gmm() {
  make_clients "$1"
  make_features "$2"
  heavy_step 6 score-gmm "$clients" "$features/$2.h5" "$3" "$4"
}
