#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 FOLDER [options]

Runs an experiment on your own recordings, of six speakers or more. By default FOLDER holds a folder for each speaker.
The models are sized to the data, unless the config gives their sizes.

  --pattern TEXT     where a path has the speaker and the session, as in '{speaker}_{session}_*'
  --csv FILE         or a table with the columns path and speaker, and perhaps session and gender
  --other-sessions   test only the speakers with two sessions, so that no trial stays within one"
config=$root/conf/folder.yaml
pattern=
csv=
options+=" pattern csv"
other_sessions=false
switches+=" other_sessions"
parse_options "$@"
expect_arguments 1
if $other_sessions; then set+=(prepare-folder.other-sessions=true); fi

own_split=true
start_experiment --defaults "$exp/data/sizes.yaml"
if in_range 0; then
  prepare folder --root "${positional[0]}" --ignore "$exp" ${pattern:+--pattern "$pattern"} ${csv:+--csv "$csv"}
  stage=1 stop_stage=7 start_experiment --defaults "$exp/data/sizes.yaml" # again, with the sizes that it chose
fi
run_systems
