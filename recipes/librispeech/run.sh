#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 FOLDER... [options]

Trains on LibriSpeech's train-clean-100, and enrols and tests the readers of dev-clean and test-clean in different
chapters. The folders hold those downloads from openslr.org/12, unpacked."
config=$root/conf/librispeech.yaml
parse_options "$@"
expect_folders

own_split=true
start_experiment
prepare librispeech --root "${positional[@]}"
run_systems
