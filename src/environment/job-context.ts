import { writeScript } from '../ecosystems/shared/shims.ts';
import { quote } from '../text/quote.ts';

/** Variables that lead to the sandbox's toolchains, proxy and certificates, or that start code in every shell. */
const RESERVED =
  /^(PATH|HOME|BASH_ENV|ENV|SHELLOPTS|BASHOPTS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|GITHUB_(ENV|PATH|OUTPUT|WORKSPACE|JOB))$/i;

/**
 * Statements that set a workflow's variables. They run inside the sandbox, so a name such as `LD_PRELOAD` never reaches a
 * process of the host.
 */
export function exportVariables(env: Record<string, string>): string[] {
  const assignments = Object.entries(env)
    .filter(([name]) => isSettable(name))
    .map(([name, value]) => `${name}=${quote(value)}`);
  return assignments.length > 0 ? [`export ${assignments.join(' ')}`] : [];
}

/** Whether a workflow may set a variable. */
export const isSettable = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !RESERVED.test(name);

/** The statement that sets the variables which any step of a workflow may count on. It runs at the checkout's root. */
export const RUNNER_VARIABLES =
  'export GITHUB_WORKSPACE="$PWD" RUNNER_TEMP="$HOME/.runner/temp" RUNNER_OS=Linux && mkdir -p "$RUNNER_TEMP"';

/** The variables by which settings files tell that they are in a workflow, and choose its database. */
export const ON_GITHUB = 'GITHUB_ACTIONS=true GITHUB_WORKFLOW=CI';

/** A job's own folder on PATH. */
export const PROGRAMS = '~/.runner/$GITHUB_JOB/bin';

/** Takes in what the job's earlier steps wrote to `$GITHUB_ENV` and `$GITHUB_PATH`. */
export const LOAD_JOB_FILES = 'load_job_files';

/** The statement that gives a step a file for its outputs. */
export const openOutputs = (step: number): string => `export GITHUB_OUTPUT="$job_folder/output-${step}"`;

/** The statement that puts an earlier step's output in a variable. */
export const loadOutput = (step: number, name: string, variable: string): string =>
  `load_variables "$job_folder/output-${step}" ${quote(name)} ${quote(variable)}`;

/** `nc -z HOST PORT`, for a host without netcat. GitHub's runners have it, and a loop that waits with it would never end. */
const PORT_PROBE = `#!/usr/bin/env bash
words=()
while [ $# -gt 0 ]; do
  case $1 in -*z*) probes=1 ;; esac
  case $1 in -*w) shift ;; -*) ;; *) words+=("$1") ;; esac
  shift
done
[ -n "$probes" ] || { echo 'bash: nc: command not found' >&2; exit 127; }
: 2>/dev/null <>"/dev/tcp/\${words[0]}/\${words[1]}"`;

/** `git` with an index and objects of the job's own, for `git add -A; git diff --cached`. The checkout's are read-only. */
const STAGING_GIT = `git() (
  if [[ $1 == add || $1 == update-index || -e $job_folder/index ]] && [ "$(command git rev-parse --show-toplevel 2>/dev/null)" = "$GITHUB_WORKSPACE" ]; then
    [ -e "$job_folder/index" ] || { mkdir -p "$job_folder/objects" && cp -p "$(command git rev-parse --git-path index)" "$job_folder/index"; }
    export GIT_ALTERNATE_OBJECT_DIRECTORIES=$(cd "$(command git rev-parse --git-path objects)" && pwd)
    export GIT_INDEX_FILE=$job_folder/index GIT_OBJECT_DIRECTORY=$job_folder/objects
  fi
  command git "$@"
)`;

/** A script that runs as a step of a job would on GitHub, with that job's files. There is no root, so `sudo` only runs its command. */
export function inJob(job: string, script: string): string {
  return `${RUNNER_VARIABLES}
export GITHUB_JOB=${quote(job.replace(/\W+/g, '-').slice(0, 100))} GITHUB_EVENT_NAME=pull_request GITHUB_RUN_ID=1 GITHUB_RUN_NUMBER=1 GITHUB_RUN_ATTEMPT=1
export ${ON_GITHUB} GITHUB_REF=refs/pull/1/merge GITHUB_REF_NAME=1/merge GITHUB_SHA=$(git rev-parse HEAD 2>/dev/null) RUNNER_ARCH=${process.arch.toUpperCase()}
GITHUB_BASE_REF=$(git symbolic-ref -q refs/remotes/origin/HEAD 2>/dev/null); export GITHUB_BASE_REF=\${GITHUB_BASE_REF#refs/remotes/origin/}
job_folder=$HOME/.runner/$GITHUB_JOB
export GITHUB_ENV=$job_folder/env GITHUB_PATH=$job_folder/path GITHUB_OUTPUT=$job_folder/output GITHUB_STEP_SUMMARY=$job_folder/summary
export GITHUB_EVENT_PATH=$job_folder/event.json RUNNER_TOOL_CACHE=$HOME/.runner/tools
mkdir -p "$job_folder" && touch "$GITHUB_ENV" "$GITHUB_PATH" "$GITHUB_STEP_SUMMARY" && echo '{}' > "$GITHUB_EVENT_PATH"
mkdir -p ${PROGRAMS} && PATH=${PROGRAMS}:$PATH
command -v nc >/dev/null || { ${writeScript(`${PROGRAMS}/nc`, PORT_PROBE)}; }
sudo() { while [[ $1 == -* ]]; do [[ $1 != -[ug] ]] || shift; shift; done; env "$@"; }
${STAGING_GIT}
load_variables() {
  local _line _name _value _end
  [ -f "$1" ] || return 0
  while IFS= read -r _line; do
    _name=\${_line%%=*} _value=\${_line#*=}
    if [[ $_name == *'<<'* ]]; then
      _name=\${_line%%<<*} _end=\${_line#*<<} _value=
      while IFS= read -r _line && [ "$_line" != "$_end" ]; do _value+=$_line$'\\n'; done
      _value=\${_value%$'\\n'}
    fi
    if [ $# = 3 ]; then [ "$_name" != "$2" ] || export "$3=$_value"
    elif [[ $_name =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]]; then export "$_name=$_value"; fi
  done < "$1"
  return 0
}
${LOAD_JOB_FILES}() {
  local _folder
  load_variables "$GITHUB_ENV"
  while IFS= read -r _folder; do [ -z "$_folder" ] || PATH=$_folder:$PATH; done < "$GITHUB_PATH"
}
${script}`;
}
