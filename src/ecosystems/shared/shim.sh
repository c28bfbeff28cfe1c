# shellcheck shell=bash
# Shared by the scripts that stand in for a toolchain's program at the front of PATH.
probes=${BASH_SOURCE[0]%/*}
PATH=":$PATH:"
PATH=${PATH//":$probes/bin:"/:}
PATH=${PATH#:}
PATH=${PATH%:}

# Makes a new folder under $1, whose name sorts after those before it and ends in $2.
next_folder() {
  local count=("$1"/*/)
  [[ -d ${count[0]} ]] || count=()
  mktemp -d "$1/$(printf %05d ${#count[@]})-XXXXXX" | { read -r made && mv "$made" "$made-$2" && echo "$made-$2"; }
}

# Sets $run to a folder for results. Fails inside another runner, whose tests are starting this one.
claim() {
  [[ -z $PATCHPROOF_RUNNER ]] && command -v "$1" >/dev/null || return 1
  export PATCHPROOF_RUNNER=$1
  run=$(next_folder "$probes/results" run)
}

# Runs a command with its standard error also copied to the file $1.
keeping_errors() {
  local file=$1
  shift
  { "$@" 2>&1 >&3 3>&- | tee "$file" >&2 3>&-; } 3>&1
}

set -o pipefail
