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

start_experiment
prepare polyvar --table "${positional[0]}" ${audio:+--audio-root "$audio"}
run_systems
