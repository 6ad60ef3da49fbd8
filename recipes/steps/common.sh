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

# plan DATA [FLAG...]: choose the systems and settings for $exp, and set $chosen. A dry run ends here.
plan() {
  local flags=(--exp "$exp" --config "$config" --stage "$stage" --stop-stage "$stop_stage") item
  for item in ${set[@]+"${set[@]}"}; do flags+=(--set "$item"); done
  if [ -n "$systems" ]; then flags+=(--systems "$systems"); fi
  if $strict; then flags+=(--strict); fi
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

finish() {
  local lock
  stop_cluster
  for lock in "${locks[@]}"; do
    case $(readlink "$lock") in *:$$) rm -f "$lock" ;; esac
  done
}
