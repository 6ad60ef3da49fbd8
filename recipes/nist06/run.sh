#!/usr/bin/env bash
# The anchor-model paper, stage by stage. Each `svk` line is the real command, so you can change it or add your own.
# Its settings come from the config, and a flag on the line wins. A stage whose output is up to date does nothing.
# shellcheck source=../steps/chain.sh
source "$(dirname "$0")/../steps/chain.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 --switchboard DIR... --sre04 DIR... --sre04-key FILE [--sre04-speakers FILE]
         --sre06 DIR... --model-key FILE --segment-key FILE [--exclude-models FILE] [--exclude-segments FILE]
         [--submit SYSTEM] [options]
       $0 --corpus DIR [options]

Runs the anchor-model paper's experiment on the male core trials of NIST SRE 2006; README.md says where each file comes
from. submission.txt has the decisions of SYSTEM: by default svm-meandev-vze if it is run, else the first system.
With --corpus, it runs on data directories that are laid out as for recipes/custom, and makes no submission."
config=$root/conf/nist06.yaml
has_lines_for="train-feature-map train-hlda transform-features"
switchboard=() sre04=() sre06=()
sre04_key='' sre04_speakers='' model_key='' segment_key='' exclude_models='' exclude_segments='' submit=''
lists="switchboard sre04 sre06"
options+=" sre04_key sre04_speakers model_key segment_key exclude_models exclude_segments submit"
parse_options "$@"
expect_arguments 0
if [ -n "$corpus" ]; then
  [ -z "$submit${switchboard[*]-}${sre04[*]-}${sre06[*]-}" ] || die "--corpus takes neither NIST's data nor --submit."
elif in_range 0 && ! $dry_run; then
  expect_given switchboard sre04 sre06
  expect_files sre04_key model_key segment_key
fi
start_chain

# Tables 1 and 2, from conf/systems/anchor.yaml: each normalisation against two sets of negatives, and the distances.
paper=$(among_chosen svm svm-{dev,meandev}-{none,wccn,vz,wccne,vze,vzce} svm-meandev-shift)
paper+=$(among_chosen distance dm-{shift,vz,vze,correlation})

# The system to submit is chosen beforehand, never by its results.
if [ -z "$corpus" ]; then
  if [ -z "$submit" ] && contains "$chosen" svm-meandev-vze; then submit=svm-meandev-vze; fi
  submit=${submit:-${chosen%% *}}
  contains "$chosen" "$submit" || die "--submit $submit is not among the systems of this run: $chosen."
  contains "$paper" "$submit" || start_chain --held-out "$submit" # `svk run` then scores it for step 7
fi

# 0. SRE06 has the trials, SRE04 the development speakers, and Switchboard the anchors and the UBM's speech.
if in_range 0 && [ -z "$corpus" ]; then
  svk prepare sre06 "$data" --root "${sre06[@]}" --model-key "$model_key" --segment-key "$segment_key" \
    ${exclude_models:+--exclude-models "$exclude_models"} ${exclude_segments:+--exclude-segments "$exclude_segments"}
  svk prepare sre04 "$data" --root "${sre04[@]}" --key "$sre04_key" ${sre04_speakers:+--speakers "$sre04_speakers"}
  svk prepare switchboard "$data" --root "${switchboard[@]}"
fi

raw=$exp/raw-features feats=$exp/features models=$exp/models vectors=$exp/vectors/anchor scores=$exp/scores
trials=$data/trials map='' hlda=''

# The UBM and the front end learn from `ubm`, or where a corpus has none, from its anchors and background.
training=$(training_parts)
for part in $training; do
  ubm_raw+=("$raw/$part.h5") ubm_mapped+=("$exp/before-hlda/$part.h5") ubm_feats+=("$feats/$part.h5")
done
for part in $(once "$training" anchors background); do train_data+=("$data/$part"); done
parts=$(once "$training" anchors background enroll test)

# 1. PLP cepstra with RASTA, then feature mapping, histogram equalisation and HLDA.
if in_range 1; then
  svk check-protocol "$data/enroll" "$data/test" "$trials" --train "${train_data[@]}" --findings "$exp/leaks.txt"
  for part in $parts; do
    svk extract-features "$data/$part" "$raw/$part.h5"
  done
  if uses train-feature-map; then
    svk train-feature-map "${ubm_raw[@]}" "$models/feature-map.h5"
    map=$models/feature-map.h5
  fi
  if uses train-hlda; then
    for part in $training; do
      svk transform-features "$raw/$part.h5" "$exp/before-hlda/$part.h5" ${map:+--map "$map"}
    done
    svk train-hlda "${ubm_mapped[@]}" "$models/hlda.h5"
    hlda=$models/hlda.h5
  fi
  for part in $parts; do
    svk transform-features "$raw/$part.h5" "$feats/$part.h5" ${map:+--map "$map"} ${hlda:+--hlda "$hlda"}
  done
fi

# 2. The universal background model.
if in_range 2; then
  svk train-ubm "${ubm_feats[@]}" "$models/ubm.h5"
fi

# 3. The anchor models, adapted from it.
if in_range 3; then
  svk train-anchors "$models/ubm.h5" "$feats/anchors.h5" "$models/anchors.h5"
fi

# 4. The place of each recording among the anchors.
if in_range 4; then
  svk extract-vectors "$models/anchors.h5" "$feats/background.h5" "$vectors/background.h5"
  svk extract-vectors "$models/anchors.h5" "$feats/enroll.h5" "$vectors/enroll-models.h5" --per model
  svk extract-vectors "$models/anchors.h5" "$feats/test.h5" "$vectors/test.h5"
fi

# 5. A system's normalisation of the vectors, and its SVM for each model. Step 7 calls `train` and `score` again.
train() {
  local system=$1 norm=$models/$1/norm.h5 svms=$models/$1/enroll-svms.h5
  svk estimate-norm "$vectors/background.h5" "$norm" --system "$system"
  if [[ $system == svm-* ]]; then
    svk train-svm "$vectors/enroll-models.h5" "$vectors/background.h5" "$svms" --norm "$norm" --system "$system"
  fi
}
if in_range 5; then
  for system in $paper; do train "$system"; done
fi

# 6. Its scores, from the SVMs or from a distance.
score() {
  local system=$1 norm=$models/$1/norm.h5 svms=$models/$1/enroll-svms.h5 out=$scores/$1.h5
  if [[ $system == svm-* ]]; then
    svk score-svm "$svms" "$vectors/test.h5" "$trials" "$out" --system "$system"
  else
    svk score-distance "$vectors/enroll-models.h5" "$vectors/test.h5" "$trials" "$out" --norm "$norm" --system "$system"
  fi
}
if in_range 6; then
  for system in $paper; do score "$system"; done
fi

# 7. The submission's threshold comes from SRE04 speakers whom the same system, trained without them, has not seen.
lists=$data/held-out held=$exp/held-out
if in_range 7 && contains "$paper" "${submit:-none}"; then
  whole=$vectors/background.h5 vectors=$held/vectors/anchor
  svk subset-archive "$whole" "$lists/background" "$vectors/background.h5"
  svk subset-archive "$whole" "$lists/test" "$vectors/test.h5"
  svk subset-archive "$feats/background.h5" "$lists/enroll" "$held/features/enroll.h5"
  svk extract-vectors "$models/anchors.h5" "$held/features/enroll.h5" "$vectors/enroll-models.h5" --per model
  models=$held/models scores=$held/scores trials=$lists/trials
  train "$submit"
  score "$submit"
fi

# Any other systems of --systems, and then the tables, the plots and the report on all of them.
svk run --exp "$exp" --scored "$paper"

if in_range 7 && [ -n "$submit" ]; then
  svk export "$exp/scores/$submit.h5" "$exp/submission.txt" --format nist \
    --dev-scores "$held/scores/$submit.h5" --dev-trials "$lists/trials"
fi
