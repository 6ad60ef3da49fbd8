# shellcheck shell=bash
# One Dask cluster for the whole recipe, so that its workers queue once.

cluster_process=
on_cluster=

# Sets $on_cluster to the file that names the running cluster.
use_cluster() {
  [ -z "$cluster_process" ] || return 0
  on_cluster=$exp/.cluster.yaml
  mkdir -p "$exp/log"
  rm -f "$on_cluster"
  "$root/bin/svk" start-cluster --with-parent "$cluster" "$on_cluster" 2>"$exp/log/cluster.log" &
  cluster_process=$!
  until [ -e "$on_cluster" ]; do
    if ! kill -0 "$cluster_process" 2>/dev/null; then
      cat "$exp/log/cluster.log" >&2
      die "svk start-cluster failed. Its log is $exp/log/cluster.log"
    fi
    sleep 0.2
  done
}

stop_cluster() {
  if [ -n "$cluster_process" ] && kill "$cluster_process" 2>/dev/null; then
    wait "$cluster_process" || true
  fi
}
