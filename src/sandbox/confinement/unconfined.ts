import { hostProxyEnvironment, pick } from '../environment.ts';
import { type Launch, LEADER_FD, STARTED_FD } from '../supervise.ts';
import type { Confinement, PreparedCommand } from './confinement.ts';

/** Job control gives the command a process group. The second job ends that group if the server dies. */
const LAUNCHER = `
exec 2>/dev/null
set -m
(
  echo >&${STARTED_FD} || exit
  exec -a bash "$BASH" -c "$1" 2>&1 ${STARTED_FD}>&- ${LEADER_FD}>&-
) &
job=$!
echo "\\"child-pid\\": $job" >&${LEADER_FD}
{ read -r <&${STARTED_FD}; kill -KILL -- "-$job"; } >/dev/null &
set +m
wait "$job"`;

/** Runs a command at the host's own paths, in a process group of its own. */
export function groupLaunch(bash: string, { folders, script, env, tmp }: PreparedCommand): Launch {
  return {
    bash,
    launcher: LAUNCHER,
    args: [script],
    cwd: folders.dir,
    env: { ...pick(process.env, ['USER', 'LOGNAME']), TMPDIR: tmp, ...env },
    inputs: [],
    metered: false,
  };
}

/** No confinement, for the operator's `SANDBOX=off`: a command can reach whatever the server can. */
export function unconfined(bash: string): Confinement {
  return {
    confined: false,
    fixedPaths: false,
    inside: ({ dir, home }) => ({ dir, home }),
    canOverlay: async () => false,
    async launch(command) {
      const { network } = command;
      if (!network?.credentials?.length) {
        const env = { ...(network && hostProxyEnvironment(process.env)), ...command.env };
        return { launch: groupLaunch(bash, { ...command, env }) };
      }
      // This proxy blocks no host. It is there to keep credentials out of the command's files and variables.
      const { openPortProxy } = await import('../network/proxy.ts');
      const proxy = await openPortProxy({ ...network, hosts: ['*'] }, command.env.JAVA_TOOL_OPTIONS);
      return { launch: groupLaunch(bash, { ...command, env: { ...command.env, ...proxy.env } }), proxy };
    },
  };
}
