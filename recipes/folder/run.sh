#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 FOLDER [options]

Runs an experiment on your own recordings. FOLDER holds one folder for each speaker, for six speakers or more.
The models are sized to the data, unless the config gives their sizes."
config=$root/conf/folder.yaml
parse_options "$@"
expect_arguments 1

# Put the config on top of the sizes that `prepare folder` chose.
use_sizes() {
  local own
  [ ! "$config" -ef "$exp/config.yaml" ] || return 0 # it has every setting already
  own=$(CDPATH='' cd "$(dirname "$config")" && pwd)/${config##*/}
  [ ! "$own" -ef "$data/sized.yaml" ] || return 0
  [ -f "$data/sizes.yaml" ] || die "$data has not been prepared. Run stage 0 first."
  printf 'extends:\n  - sizes.yaml\n  - |-\n    %s\n' "$own" >"$data/sized.yaml"
  config=$data/sized.yaml
  read_plan
}

own_split=true
start_experiment
prepare folder --root "${positional[0]}" --ignore "$exp"
use_sizes
run_systems
