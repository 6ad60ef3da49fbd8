# shellcheck shell=bash
# Running the chosen systems. $plan holds rows of system, section, key and value: every setting under the
# system "-", then what each system changes.

planning=false
system=-

# setting SECTION KEY: its value for the current system.
setting() {
  awk -F'\t' -v name="$system" -v section="$1" -v key="$2" \
    '($1 == "-" || $1 == name) && $2 == section && $3 == key { value = $4 } END { print value }' <<<"$plan"
}

# variant "STAGE...": what to add to the name of an archive that depends on these stages. That is nothing when the
# system overrides none of them, else the first system with the same overrides, so that such systems share it.
variant() {
  awk -F'\t' -v name="$system" -v stages=" $1 " '
    $1 != "-" && index(stages, " " $2 " ") {
      if (!($1 in overrides)) order[++count] = $1
      overrides[$1] = overrides[$1] $2 FS $3 FS $4 FS
    }
    END {
      if (name in overrides)
        for (i = 1; i <= count; i++) if (overrides[order[i]] == overrides[name]) { print "." order[i]; exit }
    }' <<<"$plan"
}

# score_with_scorer ENROLL TEST TRIALS SCORES: the current system's scorer, on two of the data directories.
score_with_scorer() {
  local scorer
  scorer=$(setting system scorer)
  "score_${scorer//-/_}" "$@"
}

run_systems() {
  local name
  chosen=$(setting recipe systems)
  save_config

  planning=true # a dry run, in which the steps only note the data directories that they use
  for name in $chosen; do score_system "$name"; done
  planning=false

  if [ "$stage" -le 1 ]; then check_data; fi
  for name in $chosen; do score_system "$name"; done
  if in_range 7; then report_results; fi
}
