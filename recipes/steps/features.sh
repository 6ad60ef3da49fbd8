# shellcheck shell=bash
# Stages 1 and 2: features, and the UBM that every family rests on.

extraction_stages="train-vad extract-features"
front_end_stages="$extraction_stages train-feature-map transform-features train-hlda augment-features"
ubm_stages="$front_end_stages train-ubm"

# make_features NAME...: the features of these data directories, as $features/NAME.h5.
# Where a function derive_NAME exists, it makes them from other features.
make_features() {
  local name
  features=$exp/features$(variant "$front_end_stages")
  for name in "$@"; do
    if declare -F "derive_$name" >/dev/null; then "derive_$name"; else run_front_end "$name" "$features/$name.h5"; fi
  done
}

# run_front_end NAME ARCHIVE [FLAG...]: all that the config switches on. The flags go to extract-features.
run_front_end() {
  local name=$1 archive=$2 raw transforms=()
  shift 2
  if is_enabled train-feature-map; then add_feature_map; fi
  if is_enabled train-hlda; then add_hlda; fi
  if [ ${#transforms[@]} -eq 0 ] && [ "$(setting transform-features normalize)" = none ]; then
    extract_features "$name" "$archive" "$@"
  else
    raw=$(raw_features)/${archive##*/}
    extract_features "$name" "$raw" "$@"
    heavy_step 1 transform-features ${transforms[@]+"${transforms[@]}"} "$raw" "$archive"
  fi
}

is_enabled() {
  case $(setting "$1" enabled) in [Tt]rue) return 0 ;; *) return 1 ;; esac
}

# The folder of features that are still to be transformed.
raw_features() {
  echo "$exp/raw-features$(variant "$extraction_stages")"
}

# extract_features NAME ARCHIVE [FLAG...]
extract_features() {
  local name inputs=() detector=''
  if [ "$(setting extract-features vad)" = mlp ]; then
    for name in $(ubm_data); do
      use_data "$name"
      inputs+=("$data/$name")
    done
    detector=$exp/models/vad$(variant train-vad).h5
    step 1 train-vad ${pipes:+"$pipes"} ${audio_root:+--audio-root "$audio_root"} "${inputs[@]}" "$detector"
  fi
  use_data "$1"
  heavy_step 1 extract-features ${pipes:+"$pipes"} ${audio_root:+--audio-root "$audio_root"} \
    ${detector:+--vad-model "$detector"} "${@:3}" "$data/$1" "$2"
}

# Sets $inputs to the raw features of the UBM's data.
raw_ubm_features() {
  local name folder
  folder=$(raw_features)
  inputs=()
  for name in $(ubm_data); do
    extract_features "$name" "$folder/$name.h5"
    inputs+=("$folder/$name.h5")
  done
}

# Trains the map, and adds it to $transforms.
add_feature_map() {
  local inputs map
  map=$exp/models/feature-map$(variant "$extraction_stages train-feature-map").h5
  raw_ubm_features
  step 1 train-feature-map "${inputs[@]}" "$map"
  transforms+=(--map "$map")
}

# Trains HLDA on the frames as they will reach it, and adds it to $transforms.
add_hlda() {
  local inputs index folder hlda
  raw_ubm_features
  if [ ${#transforms[@]} -gt 0 ] || [ "$(setting transform-features normalize)" != none ]; then
    folder=$exp/before-hlda$(variant "$extraction_stages train-feature-map transform-features")
    for index in "${!inputs[@]}"; do
      heavy_step 1 transform-features ${transforms[@]+"${transforms[@]}"} "${inputs[index]}" "$folder/${inputs[index]##*/}"
      inputs[index]=$folder/${inputs[index]##*/}
    done
  fi
  hlda=$exp/models/hlda$(variant "$front_end_stages").h5
  step 1 train-hlda "${inputs[@]}" "$hlda"
  transforms+=(--hlda "$hlda")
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
