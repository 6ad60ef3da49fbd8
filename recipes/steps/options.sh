# shellcheck shell=bash
# The command line that all recipes share. Before parse_options, a recipe sets `usage`, may change the defaults,
# and may name further options: --model-key sets $model_key, and a repeatable one adds its words to an array.

recipe=$(basename "$(CDPATH='' cd "$(dirname "$0")" && pwd)")
exp=exp/$recipe
config=$root/conf/default.yaml
systems=
stage=0
stop_stage=7
reuse=
threads=
cluster=
allow_pipes=false
pipes= # the same as a flag, for the stages that read audio

options="exp config systems stage stop_stage reuse threads cluster"
switches="allow_pipes"
repeatable=
positional=()

die() {
  echo "$recipe: error: $*" >&2
  exit 2
}

# contains "WORD..." WORD
contains() {
  case " $1 " in *" $2 "*) return 0 ;; *) return 1 ;; esac
}

show_help() {
  cat <<HELP
$usage

Options:
  --exp DIR         where everything is written (default: $exp)
  --config FILE     the experiment's settings (default: $config)
  --systems LIST    families or systems, with commas (default: the config's recipe.systems)
  --stage N         skip the stages before N: 0 data, 1 features, 2 UBM, 3 speaker models,
  --stop-stage N      or those after N:       4 vectors, 5 classifiers, 6 scores, 7 results
  --reuse DIR       take over the matching archives of another experiment
  --threads N       threads for each stage (default: all usable cores)
  --cluster FILE    run the heavy stages on Dask; see conf/cluster/
  --allow-pipes     run the shell commands in wav.scp
HELP
}

parse_options() {
  local option name
  while [ $# -gt 0 ]; do
    option=$1
    shift
    case $option in
      -h | --help) show_help; exit 0 ;;
      --*=*) set -- "${option%%=*}" "${option#*=}" "$@"; continue ;;
      --*[!a-z0-9_-]* | --) die "unknown option $option. See $0 --help." ;;
      --*) name=${option#--}; name=${name//-/_} ;;
      *) positional+=("$option"); continue ;;
    esac
    if contains "$switches" "$name"; then
      printf -v "$name" true
      continue
    fi
    contains "$options $repeatable" "$name" || die "unknown option $option. See $0 --help."
    [ -n "${1:-}" ] || die "$option needs a value."
    if contains "$repeatable" "$name"; then
      while [ $# -gt 0 ] && [ "${1#-}" = "$1" ]; do
        eval "$name+=(\"\$1\")"
        shift
      done
    else
      printf -v "$name" %s "$1"
      shift
    fi
  done
  if $allow_pipes; then pipes=--allow-pipes; fi
  case $stage,$stop_stage in [0-7],[0-7]) ;; *) die "--stage and --stop-stage take a number from 0 to 7." ;; esac
  [ "$stage" -le "$stop_stage" ] || die "--stage $stage comes after --stop-stage $stop_stage."
  [ -z "$reuse" ] || [ -d "$reuse" ] || die "$reuse: no such folder. --reuse takes another experiment's folder."
}

# expect_arguments N: the recipe takes N arguments beside its options.
expect_arguments() {
  [ "${#positional[@]}" -eq "$1" ] || die "expected $1 argument(s), found ${#positional[@]}. See $0 --help."
}
