# shellcheck shell=bash
# The anchor family: location vectors, and the SVM and distance scorers, which serve other vectors too.

# extractor_KIND sets $extractor, the model that makes this kind of vector, and $extractor_stages.
extractor_anchor() {
  make_ubm
  make_features anchors
  extractor_stages="$ubm_stages train-anchors"
  extractor=$exp/models/anchors$(variant "$extractor_stages").h5
  heavy_step 3 train-anchors "$ubm" "$features/anchors.h5" "$extractor"
}

# make_vectors NAME utterance|model: sets $vectors to the archive of a data directory's vectors.
make_vectors() {
  local kind name=$1
  kind=$(setting system vectors)
  "extractor_$kind"
  make_features "$1"
  vector_stages="$extractor_stages extract-vectors"
  vector_folder=$exp/vectors/$kind$(variant "$vector_stages")
  if [ "$2" = model ]; then name=$1-models; fi
  vectors=$vector_folder/$name.h5
  heavy_step 4 extract-vectors --per "$2" "$extractor" "$features/$1.h5" "$vectors"
}

# make_backend_inputs ENROLL TEST: sets $enroll_vectors, $test_vectors, $background_vectors and $norm.
make_backend_inputs() {
  make_vectors "$1" "$(setting system enroll-per)"
  enroll_vectors=$vectors
  make_vectors "$2" utterance
  test_vectors=$vectors
  make_vectors "$negatives" utterance
  background_vectors=$vectors
  norm=$vector_folder/norm$(variant estimate-norm).h5
  if [ "$negatives" != background ]; then norm=${norm%.h5}-$negatives.h5; fi
  step 5 estimate-norm "$background_vectors" "$norm"
}

# Each scorer takes ENROLL TEST TRIALS SCORES, where the first two name data directories.
score_svm() {
  local svms=$exp/models/$system/$1-svms.h5
  make_backend_inputs "$1" "$2"
  heavy_step 5 train-svm --norm "$norm" "$enroll_vectors" "$background_vectors" "$svms"
  heavy_step 6 score-svm "$svms" "$test_vectors" "$3" "$4"
}

score_distance() {
  make_backend_inputs "$1" "$2"
  heavy_step 6 score-distance --norm "$norm" "$enroll_vectors" "$test_vectors" "$3" "$4"
}
