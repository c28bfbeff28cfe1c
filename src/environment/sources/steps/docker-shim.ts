// Lets a task run that starts its own servers with Docker. They are provided, so its calls have nothing left to do.
import { writeScript } from '../../../ecosystems/shared/shims.ts';
import type { WorkflowStep } from '../workflows/jobs.ts';
import { adaptScript, CLIENT } from '../workflows/scripts.ts';
import { startsInBackground } from '../workflows/server-commands.ts';
import { findRole } from './roles.ts';
import type { StepPart } from './statements.ts';

const FOLDER = '~/.runner/docker';

/** It passes a call that starts containers in the background or tends them, and runs a server's client. Any other call fails. */
const SHIM = `#!/usr/bin/env bash
[[ $0 != *compose ]] || set -- compose "$@"
if [[ $1 == compose ]]; then starts=up; shift; else starts=run; fi
while [[ $1 == -* && $1 != --version ]]; do [[ $1 == *=* ]] || shift; shift; done
client='${CLIENT.source}'
case $1 in
  ps | logs | stop | rm | down | pull | info | version | --version | images | inspect | network) exit 0 ;;
  "$starts") for word; do [[ ! $word =~ ^(-[it]*d[itp]*|--detach|--wait)$ ]] || exit 0; done ;;
  exec) shift; while shift; do [[ ! $1 =~ $client || $2 =~ $client ]] || exec "$@"; done ;;
esac
echo 'bash: docker: command not found' >&2; exit 127`;

/** The statement that puts the shim on PATH. */
export const DOCKER_SHIM = [
  writeScript(`${FOLDER}/docker`, SHIM),
  ...['docker-compose', 'podman', 'podman-compose'].map((name) => `ln -sf docker ${FOLDER}/${name}`),
  `export PATH=${FOLDER}:$PATH`,
].join(' && ');

/** A part of a step whose tasks tend containers, as it can run here. A package script is written out, and so needs no shim. */
export function withoutDocker(part: StepPart, { tendsContainers }: WorkflowStep): StepPart {
  if (!tendsContainers) return part;
  if (part.role !== 'container')
    return /^(check|wait|background)$/.test(part.role) ? { ...part, prelude: [...part.prelude, DOCKER_SHIM] } : part;
  const { script, obstacle } = adaptScript(part.command, (argv) => (startsInBackground(argv) ? [] : undefined));
  return obstacle ? part : { ...part, command: script, role: findRole(script) };
}
