#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 --switchboard DIR... --sre04 DIR... --sre04-key FILE [--sre04-speakers FILE]
         --sre06 DIR... --model-key FILE --segment-key FILE [--exclude-models FILE] [--exclude-segments FILE]
         [--submit SYSTEM] [options]

Runs the anchor-model paper's experiment on the male core trials of NIST SRE 2006; README.md says where each file comes
from. submission.txt has the decisions of SYSTEM: by default svm-meandev-vze if it is run, else the first system."
config=$root/conf/nist06.yaml
switchboard=() sre04=() sre06=()
sre04_key='' sre04_speakers='' model_key='' segment_key='' exclude_models='' exclude_segments='' submit=''
repeatable="switchboard sre04 sre06"
options+=" sre04_key sre04_speakers model_key segment_key exclude_models exclude_segments submit"
parse_options "$@"
expect_arguments 0

prepare_corpora() {
  if [ ${#switchboard[@]} -eq 0 ] || [ ${#sre04[@]} -eq 0 ] || [ ${#sre06[@]} -eq 0 ]; then
    die "--switchboard, --sre04 and --sre06 each need their corpus's folders. See $0 --help."
  fi
  expect_files sre04_key model_key segment_key
  prepare sre06 --root "${sre06[@]}" --model-key "$model_key" --segment-key "$segment_key" \
    ${exclude_models:+--exclude-models "$exclude_models"} ${exclude_segments:+--exclude-segments "$exclude_segments"}
  prepare sre04 --root "${sre04[@]}" --key "$sre04_key" ${sre04_speakers:+--speakers "$sre04_speakers"}
  prepare switchboard --root "${switchboard[@]}"
  [ -e "$data/held-out/ubm" ] || ln -s ../ubm "$data/held-out/ubm"
  [ -e "$data/held-out/anchors" ] || ln -s ../anchors "$data/held-out/anchors"
}

# The system is chosen beforehand, never by its results.
choose_submission() {
  local names
  names=$(setting recipe systems)
  if [ -z "$submit" ] && contains "$names" svm-meandev-vze; then submit=svm-meandev-vze; fi
  submit=${submit:-${names%% *}}
  contains "$names" "$submit" || die "--submit $submit is not among the systems of this run: $names."
}

# The same system again, without some SRE04 speakers, scores the trials among them. Its UBM and anchors are reused.
score_held_out() {
  local reuse=$exp exp=$exp/held-out data=$data/held-out stage=1
  mkdir -p "$exp/log"
  score_system "$submit"
}

start_experiment
choose_submission
if in_range 0; then prepare_corpora; fi
run_systems
if in_range 7; then
  score_held_out
  logged submission export "$exp/scores/$submit.h5" "$exp/submission.txt" --format nist \
    --dev-scores "$exp/held-out/scores/$submit.h5" --dev-trials "$data/held-out/trials"
fi
