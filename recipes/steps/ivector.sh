# shellcheck shell=bash
# The ivector family: supervectors, i-vectors and PLDA.

extractor_supervector() {
  make_ubm
  extractor_stages=$ubm_stages
  extractor=$ubm
}

extractor_ivector() {
  local name inputs=()
  make_ubm
  for name in $(ubm_data); do inputs+=("$features/$name.h5"); done
  extractor_stages="$ubm_stages train-ivector"
  extractor=$exp/models/ivector$(variant "$extractor_stages").h5
  heavy_step 3 train-ivector "$ubm" "${inputs[@]}" "$extractor"
}

score_plda() {
  local plda=$exp/models/$system/plda.h5
  make_backend_inputs "$1" "$2"
  step 5 train-plda --norm "$norm" "$background_vectors" "$plda"
  heavy_step 6 score-plda "$plda" "$enroll_vectors" "$test_vectors" "$3" "$4"
}
