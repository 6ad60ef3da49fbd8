#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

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
  svk import vectors "$1" "$exp/data/$2.h5" --data "$exp/data/$2" --origin embeddings --exp "$exp"
}

start_experiment
prepare embeddings --vectors "$vectors" --trials "$trials" \
  ${background:+--background "$background"} ${utt2spk:+--utt2spk "$utt2spk"}
if in_range 0; then
  import_vectors "$vectors" enroll
  import_vectors "$vectors" test
  if [ -n "$background" ]; then import_vectors "$background" background; fi
fi
run_systems
