# shellcheck shell=bash
# The experiment folder: one recipe at a time, its resolved config, and no results that are out of date.

# After it, $data holds the data directories and `trials`; a recipe may point $data and $audio_root elsewhere.
start_experiment() {
  read_plan
  data=$exp/data
  audio_root=
  if [ -n "$(ls -A "$exp" 2>/dev/null)" ] && [ ! -d "$exp/log" ] && has_own_files; then
    die "$exp is no experiment folder, and holds files that a recipe would replace. Choose another --exp."
  fi
  mkdir -p "$exp/log"
  lock_experiment
  trap finish_experiment EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
  move_results "$exp" "$exp/previous" # they come back, to be checked, when this run reaches its results
}

# Call it again after changing $config.
read_plan() {
  plan=$(svk list-systems --plan --config "$config" ${systems:+--systems "$systems"})
}

save_config() {
  if [ ! "$config" -ef "$exp/config.yaml" ]; then
    svk show-config --config "$config" >"$exp/.config.yaml"
    cmp -s "$exp/.config.yaml" "$exp/config.yaml" || cp "$exp/.config.yaml" "$exp/config.yaml"
    rm "$exp/.config.yaml"
  fi
}

has_own_files() {
  local file
  [ "$config" -ef "$exp/config.yaml" ] || [ ! -e "$exp/config.yaml" ] || return 0
  for file in "$exp"/results.* "$exp"/report.html "$exp"/det*.{png,pdf,svg}; do
    [ ! -e "$file" ] || return 0
  done
  return 1
}

# The lock is a link whose target names its holder; making a link is atomic, on NFS too.
lock_experiment() {
  local holder
  until ln -s "$HOSTNAME:$$" "$exp/.lock" 2>/dev/null; do
    holder=$(readlink "$exp/.lock") || die "cannot write in $exp. Check the free space and the permissions."
    if [ "${holder%:*}" != "$HOSTNAME" ] || kill -0 "${holder##*:}" 2>/dev/null; then
      die "another recipe is running in $exp ($holder). Wait for it, or if it is gone, delete $exp/.lock."
    fi
    rm -f "$exp/.lock"
  done
}

finish_experiment() {
  [ $? -eq 0 ] || move_results "$exp" "$exp/previous"
  stop_cluster
  rm -f "$exp/.lock"
}

# move_results FROM TO
move_results() {
  local file
  for file in "$1"/results.{tsv,md,tex} "$1"/{report.html,submission.txt} "$1"/{det,det-*,histograms}.{png,pdf,svg}; do
    if [ -e "$file" ]; then
      mkdir -p "$2"
      mv "$file" "$2/"
    fi
  done
  rmdir "$exp/previous" 2>/dev/null || true
}
