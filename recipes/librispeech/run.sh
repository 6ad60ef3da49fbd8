#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 FOLDER... [options]

Enrols and tests LibriSpeech's readers in different chapters. The folders hold the unpacked downloads, such as
dev-clean, dev-other and train-clean-5.

  --short-enrolment  models of one utterance and of three, with all speech cut to 10 s"
config=$root/conf/librispeech.yaml
short_enrolment=false
switches+=" short_enrolment"
parse_options "$@"
expect_folders
if $short_enrolment; then set+=(prepare-librispeech.short-enrolment=true); fi

own_split=true
start_experiment
prepare librispeech --root "${positional[@]}"
run_systems
