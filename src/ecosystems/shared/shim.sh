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

# Whether a sample has run for long enough, and one of the files $2 matches $1, the sign of a test that passed.
is_sample_over() {
  local end now
  now=$(date +%s)
  [[ -s $probes/sample-end ]] || echo $((now + $(<"$probes/sample"))) >"$probes/sample-end"
  end=$(<"$probes/sample-end")
  # shellcheck disable=SC2086
  ((now > ${end:-now})) && grep -qsE "$1" $2
}

# Runs the command after $3. In a sample it ends early, with all that it has started, and then the file $3 exists.
run_or_sample() {
  local passed=$1 files=$2 mark=$3
  shift 3
  [[ -f $probes/sample ]] || { "$@"; return; }
  is_sample_over "$passed" "$files" && touch "$mark" && return
  # The command gets a process group of its own, and stays in the foreground so that it gets signals as usual.
  set -m
  { (
    own=$(exec sh -c 'echo $PPID')
    (
      while sleep 0.2 && kill -0 "$own"; do
        is_sample_over "$passed" "$files" && touch "$mark"
        [[ ! -f $mark ]] && kill -0 $$ || kill -KILL -- "-$own" "$own"
      done &
    ) </dev/null >/dev/null 2>&1
    exec "$@" 2>&3 3>&-
  ); } 3>&2 2>/dev/null
  local status=$?
  [[ -f $mark ]] || return $status
}

set -o pipefail
