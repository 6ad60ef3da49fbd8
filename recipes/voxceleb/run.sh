#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 FOLDER... --trials FILE [options]

Scores an official VoxCeleb trial list, such as veri_test2.txt. The folders hold VoxCeleb1's audio, and
perhaps VoxCeleb2's."
config=$root/conf/voxceleb.yaml
trials=
options+=" trials"
parse_options "$@"
expect_folders
expect_files trials

own_split=true
start_experiment
prepare voxceleb --root "${positional[@]}" --trials "$trials"
run_systems
