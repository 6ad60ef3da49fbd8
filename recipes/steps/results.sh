# shellcheck shell=bash
# Stage 7: the table, the plots and the report.

report_results() {
  local name scores=()
  move_results "$exp/previous" "$exp"
  for name in $chosen; do scores+=("$exp/scores/$name.h5"); done
  logged results evaluate "${scores[@]}" "$data/trials" --tsv >"$exp/results.tsv"
  logged results evaluate "${scores[@]}" "$data/trials"
  logged plot-det plot-det "${scores[@]}" "$data/trials" "$exp/det.png"
}
