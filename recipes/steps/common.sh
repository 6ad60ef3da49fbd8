# shellcheck shell=bash
# Every run.sh sources this file, then calls parse_options, start_experiment and run_systems.
# The steps keep to bash 3.2, which macOS ships.
set -euo pipefail

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# shellcheck source=options.sh
source "$root/recipes/steps/options.sh"
# shellcheck source=experiment.sh
source "$root/recipes/steps/experiment.sh"
# shellcheck source=logging.sh
source "$root/recipes/steps/logging.sh"
# shellcheck source=cluster.sh
source "$root/recipes/steps/cluster.sh"
# shellcheck source=systems.sh
source "$root/recipes/steps/systems.sh"
# shellcheck source=checks.sh
source "$root/recipes/steps/checks.sh"
# shellcheck source=features.sh
source "$root/recipes/steps/features.sh"
# shellcheck source=anchor.sh
source "$root/recipes/steps/anchor.sh"
# shellcheck source=kernel.sh
source "$root/recipes/steps/kernel.sh"
# shellcheck source=ivector.sh
source "$root/recipes/steps/ivector.sh"
# shellcheck source=best.sh
source "$root/recipes/steps/best.sh"
# shellcheck source=results.sh
source "$root/recipes/steps/results.sh"
