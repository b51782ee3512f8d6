# shellcheck shell=bash
# Each benchmark runs from the checkout's root, with state of its own that it leaves nowhere.
set -euo pipefail
cd "$(dirname "$0")/.."
podium=${PODIUM:-$PWD/build/podium}
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
export PODIUM_HOME=$work/home

# timed LABEL ARGUMENT...: runs podium, and prints the wall time and its report's last line.
timed() {
  local start=$EPOCHREALTIME
  "$podium" "${@:2}" >"$work/report" 2>"$work/errors" || cat "$work/errors" >>"$work/report"
  awk -v label="$1" -v start="$start" -v end="$EPOCHREALTIME" \
    'END { printf "%-34s %6.2f s  %s\n", label, end - start, $0 }' "$work/report"
}

# The score in a result file.
score() { sed -n 's/^  "score_us": \(.*\),$/\1/p' "$1"; }
