# shellcheck shell=bash
# What is checked before any training.

used= # the data directories that the chosen systems read

use_data() {
  contains "$used" "$1" || used="$used $1"
}

check_data() {
  local name
  for name in $used; do
    [ -d "$data/$name" ] || die "the chosen systems need the data directory $data/$name, which does not exist."
  done
}
