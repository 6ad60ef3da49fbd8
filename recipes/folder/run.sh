#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 FOLDER [options]

Runs an experiment on your own recordings. FOLDER holds one folder for each speaker, for six speakers or more.
The models are sized to the data, unless the config gives their sizes."
config=$root/conf/folder.yaml
parse_options "$@"
expect_arguments 1

own_split=true
start_experiment --defaults "$exp/data/sizes.yaml"
if in_range 0; then
  prepare folder --root "${positional[0]}" --ignore "$exp"
  stage=1 stop_stage=7 start_experiment --defaults "$exp/data/sizes.yaml" # again, with the sizes that it chose
fi
run_systems
