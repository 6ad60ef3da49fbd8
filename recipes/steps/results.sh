# shellcheck shell=bash
# Stage 7: the table, the plots and the report.

report_results() {
  move_results "$exp/previous" "$exp"
}
