#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 CORPUS [options]

Runs the chosen systems on Kaldi data directories of your own. CORPUS, or CORPUS/protocol, holds anchors/,
background/, enroll/, test/ and trials; relative paths in wav.scp start at CORPUS."
parse_options "$@"
expect_arguments 1

use_corpus "${positional[0]}"
start_experiment
run_systems
