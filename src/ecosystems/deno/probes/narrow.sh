# shellcheck shell=bash
TAKES_VALUE='^--(filter|reporter|import-map|seed|location|preload|require|conditions|cert|ext|retry|repeats)$'
TEST_FILE='[/._]test\.[cm]?[jt]sx?$'

# Whether a folder, or one above it, has settings that may list the tests. Deno would put named files in their place.
lists_tests() {
  grep -qs '"include"' "$1"/deno.json{,c} || { [[ $1 ]] && lists_tests "${1%/*}"; }
}

# Replaces the paths in $arguments with the files of `only` that lie within them. Deno still applies its `exclude` to those.
# Arguments that it cannot read stay as they are. Fails if no file is left.
narrow() {
  local flags=() paths=() files=() argument previous= file path
  for argument in "${arguments[@]}"; do
    if [[ $argument =~ ^(--|-c.*|--(config|ignore|doc|shard|related|changed|coverage-threshold)(=.*)?)$ ]]; then
      return 0
    elif [[ $argument == -* || $previous =~ $TAKES_VALUE ]]; then
      # Part of a suite would miss a coverage threshold.
      [[ $argument =~ ^--(coverage|permit-no-files) ]] || flags+=("$argument")
    elif [[ -d $argument || (-f $argument && /$argument =~ $TEST_FILE) ]]; then
      paths+=("$(realpath "$argument")")
    else
      return 0
    fi
    previous=$argument
  done

  while read -r file; do
    [[ -f $file && $file =~ \.[cm]?[jt]sx?$ ]] || continue
    for path in "${paths[@]:-$(pwd -P)}"; do
      [[ $file/ == "$path"/* ]] || continue
      # Deno would read the name as a pattern, or may not find the file by itself.
      [[ $file =~ $TEST_FILE && ! ${file#"$path"} =~ [][*?{]|/(\.|node_modules/|vendor/) ]] || return 0
      ((${#paths[@]} == 0)) && lists_tests "${file%/*}" && return 0
      files+=("$file")
    done
  done <"$probes/only"
  ((${#files[@]})) && arguments=(--permit-no-files "${files[@]}" "${flags[@]}")
}
