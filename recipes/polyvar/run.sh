#!/usr/bin/env bash
# shellcheck source=../steps/common.sh
source "$(dirname "$0")/../steps/common.sh"

usage="Usage: $0 TABLE [--audio DIR] [options]
       $0 --template > TABLE

Runs the score-space kernel paper's experiment on PolyVar. TABLE lists the recordings and their roles; its relative
paths start at DIR, or else at its own folder."
config=$root/conf/polyvar.yaml
audio=
template=false
options+=" audio"
switches+=" template"
parse_options "$@"

if $template; then
  cat <<'TABLE'
# A row for each recording, with commas, semicolons or tabs. The rows below are invented: replace them.
# role     enroll    a client's enrolment (the paper: 24 male and 14 female clients, 5 sessions of 17 utterances each)
#          impostor  the SVMs' negatives (the paper: 56 speakers, one session of 17 utterances each)
#          world     speech for the world model; without such rows, it is trained on the impostors
#          test      from a client, or from an impostor who is in no other role
# session  optional
# group    optional; the threshold for one group of clients is set on the other
# claims   optional; the clients, with spaces, that a test is tried against. Empty means all the clients of the
#          speaker's group, or all clients if the speaker has no group.
path,speaker,gender,session,role,group,claims
m01/s01/word01.sph,m01,m,s01,enroll,g1,
f01/s01/word01.sph,f01,f,s01,enroll,g2,
m51/s01/word01.sph,m51,m,s01,impostor,,
f71/s01/word01.sph,f71,f,s01,world,,
m01/s06/word01.sph,m01,m,s06,test,g1,
m91/s01/word01.sph,m91,m,s01,test,,m01 f01
TABLE
  exit
fi
expect_arguments 1

# Each stage makes the archives that the chosen systems need from it, and leaves alone what is up to date.
start_experiment

# 0. The clients, the impostors, the world and the trials.
prepare polyvar --table "${positional[0]}" ${audio:+--audio-root "$audio"}

# 1. PLP cepstra of the frames that an MLP takes for speech.
if in_range 1; then
  svk train-vad --exp "$exp"
  svk extract-features --exp "$exp"
fi

# 2. The world model.
if in_range 2; then svk train-ubm --exp "$exp"; fi

# 3. A mixture for each client.
if in_range 3; then svk train-clients --exp "$exp"; fi

# 5. An SVM on the two log-likelihoods, and one for each client in each score space. The score spaces' vectors are
#    too large to store, so there is no step 4.
if in_range 5; then
  svk train-gmm-svm --exp "$exp"
  svk train-sequence-svm --exp "$exp"
fi

# 6. The baselines' scores, and the kernels'.
if in_range 6; then
  svk score-gmm --exp "$exp"
  svk score-sequence-svm --exp "$exp"
fi

# 7. Whatever other systems need, and the tables, the plots and the report.
svk run --exp "$exp"
