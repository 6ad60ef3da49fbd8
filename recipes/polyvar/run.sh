#!/usr/bin/env bash
# The score-space paper, stage by stage. Each `svk` line is the real command, so you can change it or add your own.
# Its settings come from the config, and a flag on the line wins. A stage whose output is up to date does nothing.
# shellcheck source=../steps/chain.sh
source "$(dirname "$0")/../steps/chain.sh" ||
  { echo "A recipe needs ../steps. Copy it within recipes/, or into a folder from: svk init DIR" >&2; exit 2; }

usage="Usage: $0 TABLE [--audio DIR] [options]
       $0 --corpus DIR [options]
       $0 --template > TABLE

Runs the score-space kernel paper's experiment on PolyVar. TABLE lists the recordings and their roles; its relative
paths start at DIR, or else at its own folder. With --corpus, it runs on data directories that are laid out as for
recipes/custom."
config=$root/conf/polyvar.yaml
has_lines_for=train-vad
audio='' template=false
options+=" audio"
switches+=" template"
parse_options "$@"
if $template; then exec cat "$root/recipes/polyvar/template.csv"; fi
if [ -n "$corpus" ]; then expect_arguments 0; else expect_arguments 1; fi
start_chain

# Table 2: three baselines, and eight kernels. conf/systems/kernel.yaml has them. Each list starts with its scorer.
baselines=$(among_chosen gmm gmm gmm-lr)
gmm_svm=$(among_chosen gmm-svm gmm-svm)
kernels=$(among_chosen sequence-svm {fisher,lr}{,-arg}{,-sph})

# 0. The clients, the impostors, the world and the trials.
if in_range 0 && [ -z "$corpus" ]; then
  svk prepare polyvar "$data" --table "${positional[0]}" ${audio:+--audio-root "$audio"}
fi

feats=$exp/features models=$exp/models scores=$exp/scores trials=$data/trials
tests=$feats/test.h5 clients=$models/clients/enroll.h5 weights=$models/gmm-svm/weights.h5 vad=''

# The world model and the detector learn from `ubm`, or where a corpus has none, from its anchors and background.
training=$(training_parts)
for part in $training; do world_data+=("$data/$part") world_feats+=("$feats/$part.h5"); done
for part in $(once "$training" background); do train_data+=("$data/$part"); done

# 1. PLP cepstra of the frames that an MLP takes for speech.
if in_range 1; then
  svk check-protocol "$data/enroll" "$data/test" "$trials" --train "${train_data[@]}" --findings "$exp/leaks.txt"
  if uses train-vad; then
    svk train-vad "${world_data[@]}" "$models/vad.h5"
    vad=$models/vad.h5
  fi
  for part in $(once "$training" background enroll test); do
    svk extract-features "$data/$part" "$feats/$part.h5" ${vad:+--vad-model "$vad"}
  done
fi

# 2. The world model.
if in_range 2; then
  svk train-ubm "${world_feats[@]}" "$models/ubm.h5"
fi

# 3. A mixture for each client.
if in_range 3; then
  svk train-clients "$models/ubm.h5" "$feats/enroll.h5" "$clients"
fi

# 5. An SVM on the two log-likelihoods, and one for each client in each score space. The score spaces' vectors are too
#    large to store, so there is no step 4. The kernels wait in a queue, to compute those vectors once for all.
if in_range 5; then
  for system in $gmm_svm; do
    svk train-gmm-svm "$clients" "$feats/enroll.h5" "$feats/background.h5" "$weights" --system "$system"
  done
  for system in $kernels; do
    svms=$models/$system/enroll-svms.h5
    queue svk train-sequence-svm "$clients" "$feats/enroll.h5" "$feats/background.h5" "$svms" --system "$system"
  done
  run_queue
fi

# 6. The baselines' scores, and the kernels'.
if in_range 6; then
  for system in $baselines; do
    queue svk score-gmm "$clients" "$tests" "$trials" "$scores/$system.h5" --system "$system"
  done
  for system in $gmm_svm; do
    queue svk score-gmm "$clients" "$tests" "$trials" "$scores/$system.h5" --system "$system" --weights "$weights"
  done
  for system in $kernels; do
    queue svk score-sequence-svm "$models/$system/enroll-svms.h5" "$tests" "$trials" "$scores/$system.h5"
  done
  run_queue
fi

# 7. Any other systems of --systems, and then the tables, the plots and the report on all of them.
svk run --exp "$exp" --scored "$baselines $gmm_svm $kernels"
