# shellcheck shell=bash
# Running one stage: its log, its summary line, and a clear stop when it fails.

made=$'\n' # the archives that this run has seen to

svk() {
  "$root/bin/svk" "$@"
}

# in_range N: whether --stage and --stop-stage include stage N.
in_range() {
  ! $planning && [ "$stage" -le "$1" ] && [ "$1" -le "$stop_stage" ]
}

# logged NAME STAGE ARGUMENT...: run svk with the config, and keep what it says in log/NAME.log.
logged() {
  local log=$exp/log/$1.log status=0
  shift
  { printf '# svk'; printf ' %q' "$@" --config "$config"; printf '\n# started %s\n' "$(date)"; } >"$log"
  SVK_PROGRESS_FD=3 svk "$@" --config "$config" 3>&2 2>>"$log" || status=$?
  grep -v '^# ' "$log" >&2 || true
  echo "# ended $(date) with status $status" >>"$log"
  [ $status -eq 0 ] || die "svk $1 failed with status $status. Its log is $log"
}

# step N STAGE ARGUMENT... ARCHIVE: make an archive for the current system, as part of stage N.
# Before --stage, it only checks that the archive has not gone stale.
step() {
  local number=$1 archive=${!#} name
  if $planning || [ "$number" -gt "$stop_stage" ]; then return 0; fi
  case $made in *$'\n'"$archive"$'\n'*) return 0 ;; esac
  shift
  name=${archive#"$exp"/}
  name=${name%.h5}
  if [ "$number" -lt "$stage" ]; then
    name=skipped
    set -- "$@" --skip
  fi
  logged "${name//\//-}" "$@" --system "$system" ${threads:+--threads "$threads"} ${reuse:+--reuse "$reuse"} \
    ${on_cluster:+--cluster "$on_cluster"}
  made+=$archive$'\n'
}

# heavy_step: the same, for a stage that can use --cluster.
heavy_step() {
  local on_cluster=
  if [ -n "$cluster" ] && in_range "$1"; then use_cluster; fi
  step "$@"
}
