#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 [options]

Synthesises a small corpus and runs both papers' systems on it. It needs no download."
config=$root/conf/demo.yaml
parse_options "$@"
expect_arguments 0

own_split=true

start_experiment
prepare demo ${reuse:+--audio-from "$reuse/data"}
run_systems
