# shellcheck shell=bash
TAKES_VALUE='^--?(test\.)?(asmflags|bench|benchtime|blockprofile(rate)?|buildmode|compiler|count|covermode|coverpkg|coverprofile|cpu|cpuprofile|exec|fuzz|fuzztime|fuzzminimizetime|gccgoflags|gcflags|installsuffix|ldflags|list|memprofile(rate)?|mod|modfile|mutexprofile(fraction)?|o|outputdir|overlay|p|parallel|pgo|pkgdir|run|shuffle|skip|tags|timeout|toolexec|trace|vet)$'
TAKES_NONE='^--?(test\.)?(a|asan|benchmem|buildvcs|cover|fullpath|json|modcacherw|msan|race|short|trimpath|work|x)$'

# Keeps $arguments to those of their packages that hold a file of `only`, and to `names` or else the tests that those files declare.
# Arguments that it cannot read stay as they are. Fails if no package is left.
narrow() {
  local flags=() tags=() patterns=() packages=() names=() by_name=1 filters=1 argument previous= file path folder found name
  for argument in "${arguments[@]}"; do
    [[ $previous =~ ^--?tags$ || $argument =~ ^--?tags(=|$) ]] && tags+=("$argument")
    if [[ $previous =~ $TAKES_VALUE ]]; then
      flags+=("$argument")
      argument=
    elif [[ $argument =~ $TAKES_VALUE || $argument =~ $TAKES_NONE || $argument == -*=* ]]; then
      flags+=("$argument")
      [[ $argument =~ ^--?(test\.)?run(=|$) ]] && filters=
    elif [[ $argument == -* || $argument == *.go ]]; then
      return 0
    else
      patterns+=("$argument")
    fi
    previous=$argument
  done
  [[ " $GOFLAGS" == *' -run='* ]] && filters=

  found=$(go list "${into[@]}" -e -find "${tags[@]}" -f '{{.ImportPath}} {{.Dir}}' "${patterns[@]}" 2>/dev/null) || return 0
  while read -r path folder; do
    local is_wanted=
    while read -r file; do
      [[ $file == "$folder" || ($file == *.go && ${file%/*} == "$folder") ]] || continue
      is_wanted=1
      # A suite's methods are run by a function that may be in another file.
      if grep -qsE '^func (Test|Example|Fuzz)' "$file" && ! grep -qE '^func \(.*\) Test' "$file"; then
        mapfile -t -O "${#names[@]}" names < <(sed -nE 's/^func ((Test|Example|Fuzz)[^ (]*)\(.*/\1/p' "$file")
      else
        by_name=
      fi
    done <"$probes/only"
    [[ $is_wanted ]] && packages+=("$path")
  done <<<"$found"
  ((${#packages[@]})) || return 1

  # After a flag that Go does not know, it would take the packages for arguments of the tests.
  arguments=("${packages[@]}" "${flags[@]}")
  if [[ -f $probes/names ]]; then
    by_name=1 names=()
    while read -r name _; do names+=("$name"); done <"$probes/names"
  fi
  [[ $by_name && $filters ]] && arguments+=("-run=^($(IFS='|' && echo "${names[*]}"))\$")
  return 0
}
