# shellcheck shell=bash
# Stage 7: the table, the plots and the report.

corpus_note= # a recipe may say here what its corpus is; the table, the plots and the report show it

report_results() {
  local name scores=()
  for name in $chosen; do scores+=("$exp/scores/$name.h5"); done
  move_results "$exp/previous" "$exp" # `report` keeps them if they are up to date, and else replaces them all
  logged report report "${scores[@]}" "$exp" --trials "$data/trials" --replace ${corpus_note:+--note "$corpus_note"}
}
