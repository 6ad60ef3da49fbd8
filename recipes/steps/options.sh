# shellcheck shell=bash
# The command line that all recipes share. Before parse_options, a recipe sets `usage`, may change the defaults,
# and may name further options: --model-key sets $model_key.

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
strict=false
force=false
dry_run=false
set=()
plugin=()

options="exp config systems stage stop_stage reuse threads cluster"
switches="allow_pipes strict force dry_run"
repeatable="set plugin" # each use adds one word to an array
lists=                  # each use adds the words that follow it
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
  --exp DIR          where everything is written (default: $exp)
  --config FILE      the experiment's settings (default: $config)
  --systems LIST     families or systems, with commas (default: the config's recipe.systems)
  --set S.KEY=VALUE  change one setting, such as train-ubm.gaussians=64; repeatable
  --plugin FILE      a Python file with stages or scorers of your own; repeatable
  --stage N          skip the steps before N: 0 data, 1 features, 2 UBM, 3 speaker models,
  --stop-stage N       or those after N:      4 vectors, 5 classifiers, 6 scores, 7 results
  --dry-run          print what would run, and why
  --force            make every archive again
  --strict           stop at a leak between training and evaluation
  --reuse DIR        take over the matching archives of another experiment
  --threads N        by default, all usable cores
  --cluster FILE     run the heavy stages on Dask; see conf/cluster/
  --allow-pipes      run the shell commands in wav.scp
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
    contains "$options $repeatable $lists" "$name" || die "unknown option $option. See $0 --help."
    [ -n "${1:-}" ] || die "$option needs a value."
    if contains "$repeatable" "$name"; then
      eval "$name+=(\"\$1\")"
      shift
    elif contains "$lists" "$name"; then
      while [ $# -gt 0 ] && [ "${1#-}" = "$1" ]; do
        eval "$name+=(\"\$1\")"
        shift
      done
    else
      printf -v "$name" %s "$1"
      shift
    fi
  done
  for name in ${plugin[@]+"${plugin[@]}"}; do
    [ -f "$name" ] || die "$name: no such file. --plugin takes a Python file."
    SVK_PLUGINS=${SVK_PLUGINS:+$SVK_PLUGINS:}$(CDPATH='' cd "$(dirname "$name")" && pwd -P)/${name##*/}
    export SVK_PLUGINS
  done
  [ -z "$reuse" ] || [ -d "$reuse" ] || die "$reuse: no such folder. --reuse takes another experiment's folder."
}

# expect_arguments N: the recipe takes N arguments beside its options.
expect_arguments() {
  [ "${#positional[@]}" -eq "$1" ] || die "expected $1 argument(s), found ${#positional[@]}. See $0 --help."
}

expect_folders() {
  [ "${#positional[@]}" -gt 0 ] || die "expected the corpus's folders. See $0 --help."
}

# expect_given OPTION...: each of these options, which take lists, has a word.
expect_given() {
  local name
  for name in "$@"; do
    [ -n "${!name-}" ] || die "--$name DIR... is required. See $0 --help."
  done
}

# expect_files OPTION...: each of these options was given, and names a file.
expect_files() {
  local name
  for name in "$@"; do
    [ -n "${!name}" ] || die "--${name//_/-} FILE is required. See $0 --help."
    [ -f "${!name}" ] || die "${!name}: no such file. Check --${name//_/-}."
  done
}
