# shellcheck shell=bash
# Every run.sh sources this file. It gives them their options, and an `svk` that works in the experiment's folder.
# It keeps to bash 3.2, which macOS ships.
set -euo pipefail

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# shellcheck source=options.sh
source "$root/recipes/steps/options.sh"
# shellcheck source=cluster.sh
source "$root/recipes/steps/cluster.sh"

if [ ! -x "$root/bin/svk" ] || [ ! -d "$root/conf" ]; then
  die "$root has recipes/, but no bin/svk or no conf/. For a copy that runs, use 'svk init DIR'."
fi

export SVK_RECIPE_PID=$$ # the folder's lock is this script's, from its first command to its last
lock=        # it is named once the experiment has started
left_to_run= # the steps that `svk run` does in place of the script

# A recipe may set these before start_experiment.
data=           # the data directories and `trials`; by default, $exp/data
audio_root=     # where relative paths in wav.scp start
own_split=false # the recipe splits the speakers itself, so any overlap with training is an error

# use_corpus DIR: work on the data directories in DIR, or in DIR/protocol.
use_corpus() {
  data=$1 audio_root=$1
  if [ -d "$1/protocol" ]; then data=$1/protocol; fi
  [ -f "$data/trials" ] || die "found neither $1/protocol/trials nor $1/trials. See $0 --help."
}

# start_experiment [FLAG...]: choose the data, the systems and the settings. It sets $chosen. A dry run ends here.
start_experiment() {
  : "${data:=$exp/data}"
  if $dry_run; then
    plan "$@"
    exit
  fi
  tidy_up_at_exit
  chosen=$(plan "$@")
}

# plan [FLAG...]: `svk plan` with the recipe's options.
plan() {
  local item flags=(--exp "$exp" --config "$config" --stage "$stage" --stop-stage "$stop_stage")
  for item in ${set[@]+"${set[@]}"}; do flags+=(--set "$item"); done
  if [ -n "$systems" ]; then flags+=(--systems "$systems"); fi
  if $strict || $own_split; then flags+=(--strict); fi
  if $force; then flags+=(--force); fi
  if $dry_run; then flags+=(--dry-run); fi
  SVK_RECIPE_AUDIO_ROOT=$audio_root "$root/bin/svk" plan "$data" "$@" "${flags[@]}"
}

# in_range N: whether --stage and --stop-stage include step N.
in_range() {
  [ "$stage" -le "$1" ] && [ "$1" -le "$stop_stage" ] && ! contains "$left_to_run" "$1"
}

# svk ARGUMENT...: the command, with the experiment's config and the recipe's options. A flag on the line wins.
svk() {
  if [ -n "$cluster" ]; then use_cluster; fi
  SVK_RECIPE_EXP=${lock:+$exp} SVK_RECIPE_STAGE=$stage SVK_RECIPE_STOP_STAGE=$stop_stage SVK_RECIPE_THREADS=$threads \
    SVK_RECIPE_REUSE=$reuse SVK_RECIPE_CLUSTER=$on_cluster SVK_RECIPE_AUDIO_ROOT=$audio_root \
    SVK_RECIPE_ALLOW_PIPES=$allow_pipes SVK_RECIPE_STRICT=$strict "$root/bin/svk" "$@"
}

# prepare CORPUS ARGUMENT...: step 0, which writes the corpus's data directories under $exp/data.
prepare() {
  if in_range 0; then svk prepare "$1" "$exp/data" "${@:2}"; fi
}

# Every step that is left, and the report.
run_systems() {
  svk run --exp "$exp"
}

# There is no trap for `kill`, since bash would delay it until the running command has ended.
tidy_up_at_exit() {
  case $exp in /*) lock=$exp/.lock ;; *) lock=$PWD/$exp/.lock ;; esac
  trap tidy_up EXIT
  trap 'exit 130' INT
}

tidy_up() {
  local job
  stop_cluster
  for job in $(jobs -pr); do stop_with_children "$job"; done
  wait
  case $(readlink "$lock") in *:$$) ;; *) return 0 ;; esac
  # No lines mark the script's end: an archive that changes from now on is not changed by one of its steps.
  if [ -d "$exp/state/lines" ]; then cluster='' svk together /dev/null || true; fi
  rm -f "$lock"
}

stop_with_children() {
  local child children
  children=$(pgrep -P "$1" 2>/dev/null) || true
  kill "$1" 2>/dev/null || true
  for child in $children; do stop_with_children "$child"; done
}
