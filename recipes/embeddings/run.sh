#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 --vectors FILE --trials FILE [--background FILE] [--utt2spk FILE] [options]

Scores another toolkit's vectors with the neural systems. No audio is needed.

  --vectors FILE     the vectors of the trials: a Kaldi .scp or .ark, an .npz, an .npy with NAME.ids, or a folder
  --trials FILE      lines of '1|0 enrolment test', or of 'model test target|nontarget'
  --background FILE  the vectors of other speakers, which the back ends learn from
  --utt2spk FILE     lines of 'id speaker' (default: the speaker is the id up to its first / or -)"
config=$root/conf/embeddings.yaml
vectors='' trials='' background='' utt2spk=''
options+=" vectors trials background utt2spk"
parse_options "$@"
expect_arguments 0
expect_files trials
[ -n "$vectors" ] || die "--vectors FILE is required. See $0 --help."

import_vectors() {
  svk import vectors "$1" "$exp/data/$2.h5" --data "$exp/data/$2" --origin "$(basename "$vectors")" --exp "$exp"
}

# leave_out REASON SYSTEM...: plan again without those of the config's systems that the background is too poor for.
leave_out() {
  local name kept=
  for name in $chosen; do
    if contains "${*:2}" "$name"; then echo "$recipe: leaving out $name: $1" >&2; else kept+=,$name; fi
  done
  systems=${kept#,} stage=$((stage > 0 ? stage : 1)) start_experiment
}

start_experiment
prepare embeddings --vectors "$vectors" --trials "$trials" \
  ${background:+--background "$background"} ${utt2spk:+--utt2spk "$utt2spk"}
if in_range 0; then
  import_vectors "$vectors" enroll
  import_vectors "$vectors" test
  if [ -n "$background" ]; then import_vectors "$background" background; fi
fi
if [ -z "$systems" ] && [ "$stop_stage" -gt 0 ]; then
  if [ ! -d "$exp/data/background" ]; then
    leave_out "there is no --background." neural-asnorm neural-svm neural-plda
  elif ! awk 'seen[$2]++ && ++again == 2 { exit } END { exit again < 2 }' "$exp/data/background/utt2spk"; then
    leave_out "the background's speakers have one vector each." neural-plda
  fi
fi
run_systems
