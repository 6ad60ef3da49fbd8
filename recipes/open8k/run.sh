#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 FOLDER... [options]

Rebuilds the open-8k benchmark and runs the chosen systems on it. The folders hold LibriSpeech's train-clean-100
(openslr.org/12) and speechocean762 (openslr.org/101), unpacked."
config=$root/conf/open8k.yaml
parse_options "$@"
expect_folders

own_split=true
data=$exp/data/protocol
audio_root=$exp/data
start_experiment
prepare open8k --root "${positional[@]}"
run_systems
