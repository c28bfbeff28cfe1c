# shellcheck shell=bash
TAKES_VALUE='^(-[tr]|--(timeout|preload|test-name-pattern|rerun-each|max-concurrency|seed|env-file|conditions|coverage-(dir|reporter)))$'

# Replaces the folders in $arguments with the files of `only` that they select. Bun takes `./a` for a path, and `a` for a
# part of one. Arguments that it cannot read stay as they are.
narrow() {
  local flags=() folders=() files=() argument previous= file folder
  # Part of a suite would miss it, and no argument turns it off.
  grep -qs coverageThreshold bunfig.toml && return
  for argument in "${arguments[@]:1}"; do
    if [[ $argument =~ ^(-c|--(cwd|config|shard))(=|$) ]]; then
      return
    elif [[ $argument == -* || $previous =~ $TAKES_VALUE ]]; then
      flags+=("$argument")
    elif [[ -d $argument && $argument =~ ^(\./)?[[:alnum:]_][[:alnum:]_/-]*$ ]]; then
      folders+=("$argument")
    else
      return
    fi
    previous=$argument
  done

  while read -r file; do
    [[ $file == "$PWD"/* && $file =~ [._](test|spec)\.[cm]?[jt]sx?$ ]] || continue
    file=${file#"$PWD"/}
    for folder in "${folders[@]:-}"; do
      [[ ./$file == "${folder%/}"/* ]] && files+=("./$file")
      [[ $file == *"$folder"* ]] && files+=("$file")
    done
  done <"$probes/only"
  ((${#files[@]})) && arguments=(test "${flags[@]}" "${files[@]}")
}
