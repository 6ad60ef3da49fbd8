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
lists="switchboard sre04 sre06"
options+=" sre04_key sre04_speakers model_key segment_key exclude_models exclude_segments submit"
parse_options "$@"
expect_arguments 0

# Each stage makes the archives that the chosen systems need from it, and leaves alone what is up to date.
start_experiment

# The system to submit is chosen beforehand, never by its results.
if [ -z "$submit" ] && contains "$chosen" svm-meandev-vze; then submit=svm-meandev-vze; fi
submit=${submit:-${chosen%% *}}
contains "$chosen" "$submit" || die "--submit $submit is not among the systems of this run: $chosen."

# Its threshold will come from SRE04 speakers whom the same system, trained without them, has not seen.
start_experiment --held-out "$submit"

# 0. SRE06 has the trials, SRE04 the development speakers, and Switchboard the anchors and the UBM's speech.
if in_range 0; then
  if [ ${#switchboard[@]} -eq 0 ] || [ ${#sre04[@]} -eq 0 ] || [ ${#sre06[@]} -eq 0 ]; then
    die "--switchboard, --sre04 and --sre06 each need their corpus's folders. See $0 --help."
  fi
  expect_files sre04_key model_key segment_key
  prepare sre06 --root "${sre06[@]}" --model-key "$model_key" --segment-key "$segment_key" \
    ${exclude_models:+--exclude-models "$exclude_models"} ${exclude_segments:+--exclude-segments "$exclude_segments"}
  prepare sre04 --root "${sre04[@]}" --key "$sre04_key" ${sre04_speakers:+--speakers "$sre04_speakers"}
  prepare switchboard --root "${switchboard[@]}"
fi

# 1. PLP cepstra with RASTA, then feature mapping, histogram equalisation and HLDA.
if in_range 1; then
  svk extract-features --exp "$exp"
  svk train-feature-map --exp "$exp"
  svk train-hlda --exp "$exp"
  svk transform-features --exp "$exp"
fi

# 2. The universal background model.
if in_range 2; then svk train-ubm --exp "$exp"; fi

# 3. The anchor models, adapted from it.
if in_range 3; then svk train-anchors --exp "$exp"; fi

# 4. The place of each recording among the anchors.
if in_range 4; then svk extract-vectors --exp "$exp"; fi

# 5. The normalisations of those vectors (WCCN, VZ, C and E), and an SVM for each model.
if in_range 5; then
  svk estimate-norm --exp "$exp"
  svk train-svm --exp "$exp"
fi

# 6. Scores from the SVMs, and from distances.
if in_range 6; then
  svk score-svm --exp "$exp"
  svk score-distance --exp "$exp"
fi

# 7. Whatever other systems need, the tables, the plots and the report, and then the submission.
svk run --exp "$exp"
if in_range 7; then
  svk export "$exp/scores/$submit.h5" "$exp/submission.txt" --format nist --exp "$exp" \
    --dev-scores "$exp/held-out/scores/$submit.h5" --dev-trials "$data/held-out/trials"
fi
