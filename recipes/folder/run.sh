#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 FOLDER [options]

Runs an experiment on your own recordings. FOLDER holds one folder for each speaker, for six speakers or more.
The models are sized to the data, unless the config gives their sizes."
config=$root/conf/folder.yaml
parse_options "$@"
expect_arguments 1

# `prepare folder` chooses the sizes of the models, so the plan is made again after it.
plan "$exp/data" --strict --defaults "$exp/data/sizes.yaml"
if in_range 0; then
  svk prepare folder "$exp/data" --root "${positional[0]}" --ignore "$exp" --exp "$exp"
  stage=1 stop_stage=7 plan "$exp/data" --strict --defaults "$exp/data/sizes.yaml"
fi
svk run --exp "$exp"
