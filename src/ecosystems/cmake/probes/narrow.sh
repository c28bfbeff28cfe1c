# shellcheck shell=bash
# CTest does not know which source a test comes from, so a test is left out only if it is known to be another file's.

# CTest refuses a longer pattern, and Linux a longer variable.
MAX_PATTERN=20000
MAX_FILTER=100000

# Runs grep over the project's own C and C++ files.
grep_sources() {
  grep -rs --include=*.{c,cc,cpp,cxx} --exclude-dir={'.?*',CMakeFiles,_deps,googletest,third_party} "$@" "$root"
}

# Prints the macro, suite and name of each GoogleTest test that is declared, unless a wanted file has both words.
other_googletests() {
  grep_sources -hoE '^\s*(TYPED_)?TEST(_[FP])?\(\s*\w+\s*,\s*\w+\s*\)' | tr '(,)' '   ' |
    awk 'FILENAME == ARGV[1] { wanted[$1]; next } !($2 in wanted && $3 in wanted) && !seen[$2, $3]++' \
      <(grep -shoE '\w+' "${wanted[@]}") -
}

# Whether the test $1, whose command is $2, is another file's. A program holds the name of each file that has a test in it.
is_other() {
  local program=${2%% \"*} part
  program=${program//\\ / }
  if [[ $2 =~ \"--gtest_filter=([^.:\"-]+)\.([[:alnum:]_]+)(/[^.:\"-]*)?\" ]]; then
    for part in ${BASH_REMATCH[1]//[\/*]/ }; do [[ ${others[$part.${BASH_REMATCH[2]}]} ]] && return 0; done
    return 1
  fi
  [[ -f $program && ${stems[${program##*/}]} == other && ${stems[$1]} != wanted ]] &&
    ! grep -qaF "${names[@]}" - "$program" <<<"$2"
}

# Adds a choice among the tests that $arguments select, and filters those inside GoogleTest programs. Fails if none is left.
narrow() {
  local wanted=() names=() kept=() filter= root= count=0 total= file folder macro suite name line command=
  local -A stems=() others=()
  # These choose by position, or need the tests before them.
  [[ " ${arguments[*]} " =~ \ (-[IU]|--(tests-information|union|rerun-failed)) ]] && return 0
  grep -q '"DEPENDS"' "$run/listing" && return 0

  mapfile -t wanted <"$probes/only"
  for file in "${wanted[@]}"; do
    names+=(-e "${file##*/}")
    folder=$file
    while folder=${folder%/*} && [[ $folder ]]; do [[ -f $folder/CMakeLists.txt ]] && root=$folder; done
  done
  [[ $root ]] || return 0
  while read -r file; do name=${file##*/} && stems[${name%.*}]=other; done < <(grep_sources -l '' | cut -c$((${#root} + 1))- | grep -i test)
  for file in "${wanted[@]}"; do name=${file##*/} && stems[${name%.*}]=wanted; done
  while read -r macro suite name; do
    others[$suite.$name]=1
    case $macro in
      TEST_P) line="*/$suite.$name/*" ;;
      TYPED_TEST) line="$suite/*.$name" ;;
      TYPED_TEST_P) line="*/$suite/*.$name" ;;
      *) line=$suite.$name ;;
    esac
    ((${#filter} < MAX_FILTER)) && filter+=":$line"
  done < <(other_googletests)

  while read -r line; do
    [[ $line =~ ^[0-9]+:\ Test\ command:\ (.*) ]] && command=${BASH_REMATCH[1]}
    [[ $line =~ ^Total\ Tests:\ ([0-9]+) ]] && total=${BASH_REMATCH[1]}
    [[ $line =~ ^Test\ +#[0-9]+:\ (.+) ]] || continue
    name=${BASH_REMATCH[1]% (Disabled)}
    is_other "$name" "$command" || kept+=("$name")
    command= && ((++count))
  done < <(ctest "${arguments[@]}" -N -V 2>/dev/null)
  ((count > 0 && count == total)) || return 0
  ((${#kept[@]})) || return 1

  line=$(printf '%s\n' "${kept[@]}" | sed 's/[][\\^$.|?*+()]/\\&/g' | paste -sd '|')
  ((${#kept[@]} < count && ${#line} < MAX_PATTERN)) && arguments+=(-R "^($line)\$")
  # These properties expect something of a program's whole run.
  [[ $GTEST_FILTER || -z $filter ]] || grep -qE '"(WILL_FAIL|PASS_REGULAR_EXPRESSION)"' "$run/listing" ||
    export GTEST_FILTER="-${filter#:}"
}
