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

# The weights always come from `enroll`, so that a cohort's scores are on the same scale as the clients'.
score_gmm_svm() {
  local weights=$exp/models/$system/weights.h5
  make_clients enroll
  make_features "$negatives" "$2"
  heavy_step 5 train-gmm-svm "$clients" "$features/enroll.h5" "$features/$negatives.h5" "$weights"
  make_clients "$1"
  heavy_step 6 score-gmm --weights "$weights" "$clients" "$features/$2.h5" "$3" "$4"
}

score_sequence_svm() {
  local svms=$exp/models/$system/$1-svms.h5
  make_clients "$1"
  make_features "$negatives" "$2"
  heavy_step 5 train-sequence-svm "$clients" "$features/$1.h5" "$features/$negatives.h5" "$svms"
  heavy_step 6 score-sequence-svm "$svms" "$features/$2.h5" "$3" "$4"
}
