# shellcheck shell=bash
# For the recipes that name every stage themselves. They source this file in place of common.sh.

# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

corpus=
options+=" corpus"
queued=
has_lines_for= # a script sets this to the optional stages of the front end that it runs

# start_chain [FLAG...]: as start_experiment, on --corpus if that is given. A dry run goes on, to collect the lines.
start_chain() {
  local answer name
  if [ -n "$corpus" ]; then use_corpus "$corpus"; else data=$exp/data; fi
  if $dry_run; then rehearse; else tidy_up_at_exit; fi
  plan_flags=("$@")
  answer=$(plan --for-script "$@") || exit
  { read -r chosen && read -r plain_systems && read -r optional_stages; } <<<"$answer"$'\n\n'
  for name in $optional_stages; do
    if ! contains "$has_lines_for" "$name"; then
      [ -n "$left_to_run" ] || echo "$recipe: warning: this script has no line for $name, which the config switches on." \
        "So its steps 1 to 6 are left to svk run. If you have added that line, name the stage in has_lines_for." >&2
      left_to_run="1 2 3 4 5 6" plain_systems=
    fi
  done
}

# among_chosen SCORER SYSTEM...: those that this run wants. One that the config gives another scorer, or other stages,
# is left to `svk run`.
among_chosen() {
  local name
  for name in "${@:2}"; do
    if contains "$plain_systems" "$name:$1"; then printf '%s ' "$name"; fi
  done
}

# uses STAGE: whether the config switches on this optional stage of the front end.
uses() {
  contains "$optional_stages" "$1"
}

# training_parts: the data directories that the UBM and the front end learn from.
training_parts() {
  if [ -d "$data/ubm" ]; then
    echo ubm
  elif [ -d "$data/anchors" ]; then
    echo anchors background
  else
    echo background
  fi
}

# once "WORD..."...: each of the words, without repeats.
once() {
  echo "$*" | tr ' ' '\n' | awk '!seen[$0]++'
}

# queue svk ARGUMENT...: hold a line back. run_queue then runs all such lines in one process, where they share work.
queue() {
  local word quote=\'\"\'\"\'
  for word in "$@"; do queued+="'${word//\'/$quote}' "; done
  queued+=$'\n'
}

run_queue() {
  if [ -n "$queued" ] && ! $dry_run; then
    svk together - <<<"$queued"
    queued=
  fi
}

# For --dry-run: the script's `svk` lines are only collected, and its other programs are passed over.
rehearse() {
  svk() {
    if [ "$1" != run ]; then queue svk "$@" && return; fi
    SVK_RECIPE_ALLOW_PIPES=$allow_pipes plan ${plan_flags[@]+"${plan_flags[@]}"} "${@:2}" --lines - <<<"$queued"
    exit
  }
  set +e
  shopt -s extdebug # a command is then skipped if the trap fails
  trap '[ "${BASH_SOURCE[0]}" != "$0" ] || changes_nothing "$BASH_COMMAND"' DEBUG
}

changes_nothing() {
  local rest=$1 assignment='^[A-Za-z_0-9]+\+?=("[^"(]*"|'\''[^'\'']*'\''|\([^()]*\)|\{[^{}]*\}|[^ "'\''({`\\])* +'
  while [[ $rest =~ $assignment ]]; do rest=${rest:${#BASH_REMATCH[0]}}; done # as in: LC_ALL=C sort
  case ${rest%% *} in *=* | '[' | : | local | export | cd | exit) return 0 ;; esac
  case $(type -t -- "${rest%% *}") in function | keyword) return 0 ;; esac
  printf '%s\t\ta step of your own\n' "$1"
  return 1
}
