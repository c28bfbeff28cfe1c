#!/usr/bin/env bash
# In a sample, Go starts each package's test program through this. $1 is the folder of the results.
source "${0%/*}/shim.sh"
run=$1
shift
mark=$run/cut-$$
run_or_sample '"Action":"pass".*"Test":' "$run/events" "$mark" "$@"
status=$?
[[ -f $mark ]] || exit $status

# If there is no list, a red sample makes the suite run whole.
names=$("$1" -test.list=. "${@:2}") || { status=1 names=Test; }
echo
sed -nE 's/^((Test|Example|Fuzz)[^ ]*)$/=== LIST  \1/p' <<<"$names"
# Or Go would give the package's result to the test that was cut short. From 1.20 its own lines start with ^V.
[[ " $* " == *' -test.v=test2json '* ]] && printf '\x16'
echo PASS
exit $status
