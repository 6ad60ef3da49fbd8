#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 CORPUS [options]

Runs the chosen systems on Kaldi data directories of your own. CORPUS, or CORPUS/protocol, holds anchors/,
background/, enroll/, test/ and trials; relative paths in wav.scp start at CORPUS."
parse_options "$@"
expect_arguments 1

corpus=${positional[0]}
protocol=$corpus
if [ -d "$corpus/protocol" ]; then protocol=$corpus/protocol; fi
[ -f "$protocol/trials" ] || die "found neither $corpus/protocol/trials nor $corpus/trials. See $0 --help."

data=$protocol
audio_root=$corpus
start_experiment
run_systems
