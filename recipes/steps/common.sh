# shellcheck shell=bash
# Every run.sh sources this file. It gives them their options, and commands that work in the experiment's folder.
# It keeps to bash 3.2, which macOS ships.
set -euo pipefail

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# shellcheck source=options.sh
source "$root/recipes/steps/options.sh"
# shellcheck source=cluster.sh
source "$root/recipes/steps/cluster.sh"

export SVK_RECIPE_PID=$$ # the folder's lock is this script's, from its first command to its last
locks=()

# A recipe may set these before start_experiment.
data=           # the data directories and `trials`; by default, $exp/data
audio_root=     # where relative paths in wav.scp start
own_split=false # the recipe splits the speakers itself, so any overlap with training is an error
corpus_note=    # a sentence about the corpus, for the tables, the plots and the report

# start_experiment [FLAG...]: `svk plan` with the recipe's options. It sets $chosen. A dry run ends here.
start_experiment() {
  local item flags=(--exp "$exp" --config "$config" --stage "$stage" --stop-stage "$stop_stage")
  set -- "${data:=$exp/data}" "$@" ${audio_root:+--audio-root "$audio_root"} ${corpus_note:+--note "$corpus_note"}
  for item in ${set[@]+"${set[@]}"}; do flags+=(--set "$item"); done
  if [ -n "$systems" ]; then flags+=(--systems "$systems"); fi
  if $strict || $own_split; then flags+=(--strict); fi
  if $force; then flags+=(--force); fi
  if $dry_run; then
    "$root/bin/svk" plan "$@" "${flags[@]}" --dry-run
    exit
  fi
  trap finish EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
  locks+=("$exp/.lock")
  chosen=$("$root/bin/svk" plan "$@" "${flags[@]}")
}

# in_range N: whether --stage and --stop-stage include step N.
in_range() {
  [ "$stage" -le "$1" ] && [ "$1" -le "$stop_stage" ]
}

# svk ARGUMENT...: the command. `svk STAGE --exp DIR` and `svk run` also get the recipe's options.
svk() {
  if [ "${2:-}" = --exp ]; then
    if [ -n "$cluster" ]; then use_cluster; fi
    set -- "$@" --stage "$stage" --stop-stage "$stop_stage" ${threads:+--threads "$threads"} \
      ${reuse:+--reuse "$reuse"} ${on_cluster:+--cluster "$on_cluster"}
    if $allow_pipes; then set -- "$@" --allow-pipes; fi
  fi
  "$root/bin/svk" "$@"
}

# prepare CORPUS ARGUMENT...: step 0, which writes the corpus's data directories under $exp/data.
prepare() {
  if in_range 0; then svk prepare "$1" "$exp/data" "${@:2}" --exp "$exp"; fi
}

# Every step that is left, and the report.
run_systems() {
  svk run --exp "$exp"
}

finish() {
  local lock
  stop_cluster
  for lock in "${locks[@]}"; do
    case $(readlink "$lock") in *:$$) rm -f "$lock" ;; esac
  done
}
