# shellcheck shell=bash
# What any system may add to its scorer: an augmented background, score normalisation, calibration and fusion.

fusing= # the fusions that the current system is part of

# score_system NAME: everything up to scores/NAME.h5.
# The scorers learn from $negatives: the background, less the cohort where one is held out.
score_system() {
  local system=$1 scores=$exp/scores/$1.h5 negatives background=background
  if is_enabled augment-features; then background="background-augmented"; fi
  negatives=$background
  case $(setting system scorer)/$(setting system score-norm) in
    /*) die "the system ${fusing##* } fuses '$system', which the config does not define." ;;
    fusion/none) fuse_systems "$scores" ;;
    fusion/*) die "the fusion $system cannot have a score-norm. Give that to the systems that it fuses." ;;
    */none) score_with_scorer enroll test "$data/trials" "$scores" ;;
    *) score_with_cohort "$scores" ;;
  esac
}

fuse_systems() {
  ! contains "$fusing" "$system" || die "the system $system fuses itself. Take it out of its own parts."
  local part parts=() fusing="$fusing $system"
  for part in $(setting system fuse | tr , ' '); do
    score_system "$part"
    parts+=("$exp/scores/$part.h5")
  done
  [ ${#parts[@]} -gt 0 ] || die "the fusion $system has no parts. List them under its key 'fuse'."
  step 6 calibrate "${parts[@]}" "$data/trials" "$1"
}

score_with_cohort() {
  local kind cohort folder=$exp/score-norm/$system options=()
  kind=$(setting system score-norm)
  choose_cohort "$kind"
  score_with_scorer enroll test "$data/trials" "$folder/raw.h5"
  if [ "$kind" != t ]; then
    score_with_scorer enroll "$cohort" all "$folder/z.h5"
    options+=(--z-scores "$folder/z.h5")
  fi
  if [ "$kind" != z ]; then
    score_with_scorer "$cohort" test all "$folder/t.h5"
    options+=(--t-scores "$folder/t.h5")
  fi
  step 6 normalize-scores "${options[@]}" "$folder/raw.h5" "$1"
}

# choose_cohort z|t|s: sets $cohort, and $negatives where the cohort must be held out of an SVM's.
choose_cohort() {
  cohort=$background
  if [ -d "$data/cohort" ]; then
    cohort=cohort
  else
    case $(setting system scorer)/$1 in
      svm/t) ;; # train-svm holds each cohort speaker out of that speaker's own negatives
      *svm/*) cohort=background-cohort negatives=background-rest ;;
    esac
  fi
}

# make_features calls derive_NAME, where there is one, in place of the front end.
derive_background-augmented() {
  make_features background
  heavy_step 1 augment-features ${pipes:+"$pipes"} ${audio_root:+--audio-root "$audio_root"} \
    "$data/background" "$features/background.h5" "$features/background-augmented.h5"
}

derive_background-cohort() {
  split_background cohort
}

derive_background-rest() {
  split_background rest
}

split_background() {
  make_features "$background"
  step 1 select-cohort --part "$1" "$features/$background.h5" "$features/background-$1.h5"
}
