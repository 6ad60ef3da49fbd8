# shellcheck shell=bash
# Stages 1 and 2: features, and the UBM that every family rests on.

front_end_stages="extract-features"
ubm_stages="$front_end_stages train-ubm"

# make_features NAME...: the features of these data directories, as $features/NAME.h5.
make_features() {
  local name pipes=
  features=$exp/features$(variant "$front_end_stages")
  if $allow_pipes; then pipes=--allow-pipes; fi
  for name in "$@"; do
    use_data "$name"
    heavy_step 1 extract-features $pipes ${audio_root:+--audio-root "$audio_root"} "$data/$name" "$features/$name.h5"
  done
}

# The data directories that the UBM, and any trained part of the front end, learn from.
ubm_data() {
  if [ -d "$data/ubm" ]; then
    echo ubm
  elif [ -d "$data/anchors" ]; then
    echo anchors background
  else
    echo background
  fi
}

# Sets $ubm.
make_ubm() {
  local name inputs=()
  for name in $(ubm_data); do
    make_features "$name"
    inputs+=("$features/$name.h5")
  done
  ubm=$exp/models/ubm$(variant "$ubm_stages").h5
  heavy_step 2 train-ubm "${inputs[@]}" "$ubm"
}
