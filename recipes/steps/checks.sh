# shellcheck shell=bash
# Stage 0, and what is checked before any training.

used=            # the data directories that the chosen systems read
own_split=false  # a recipe that splits the speakers itself sets this: overlap with training is then an error

expect_folders() {
  [ "${#positional[@]}" -gt 0 ] || die "expected the corpus's folders. See $0 --help."
}

# expect_files OPTION...: each of these options was given, and names a file.
expect_files() {
  local name
  for name in "$@"; do
    [ -n "${!name}" ] || die "--${name//_/-} FILE is required. See $0 --help."
    [ -f "${!name}" ] || die "${!name}: no such file. Check --${name//_/-}."
  done
}

# prepare CORPUS ARGUMENT...: write the corpus's data directories into $data.
prepare() {
  local corpus=$1
  shift
  if in_range 0; then logged "prepare-$corpus" prepare "$corpus" "$data" "$@"; fi
}

use_data() {
  contains "$used" "$1" || used="$used $1"
}

check_data() {
  local name arguments=("$data/enroll" "$data/test" "$data/trials")
  for name in $used; do
    [ -d "$data/$name" ] || die "the chosen systems need the data directory $data/$name, which does not exist."
    contains "enroll test" "$name" || arguments+=(--train "$data/$name")
  done
  if $own_split; then arguments+=(--strict); fi
  logged check-protocol check-protocol "${arguments[@]}" ${pipes:+"$pipes"} ${audio_root:+--audio-root "$audio_root"}
}
