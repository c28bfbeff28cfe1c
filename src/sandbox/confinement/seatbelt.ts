import { join } from 'node:path';
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { openPortProxy } from '../network/proxy.ts';
import type { Confinement } from './confinement.ts';
import { type HostView, pathsToCover } from './host-view.ts';
import { groupLaunch, unconfined } from './unconfined.ts';

const SYSTEM = [
  ['/System', '/Library/Developer', '/Library/Java', '/Library/Frameworks', '/Applications/Xcode.app', '/dev'],
  ['/private/etc/ssl', '/private/etc/hosts', '/private/var/db/timezone', '/private/var/select'],
].flat();
const DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/fd'];

/** Confinement on macOS, through the sandbox runtime's own profile. It has no mounts, so commands see the host's paths. */
export function seatbelt(bash: string, view: HostView): Confinement {
  return {
    ...unconfined(bash),
    confined: true,
    async launch(command) {
      const { folders, network, tmp, writable = [] } = command;
      const proxy = network && (await openPortProxy(network, command.env.JAVA_TOOL_OPTIONS));
      const readable = [...folders.readable, ...writable, ...(proxy?.trustBundle ? [proxy.trustBundle] : [])];
      const script = wrapCommandWithSandboxMacOS({
        // The profile's wrapper points TMPDIR at a folder that all commands would share.
        command: `export TMPDIR="$COMMAND_TMPDIR"; unset COMMAND_TMPDIR; ${command.script}`,
        binShell: bash,
        needsNetworkRestriction: true,
        allowLocalBinding: true,
        allowUnixSockets: [folders.dir, folders.home, tmp],
        readConfig: {
          denyOnly: ['/'],
          literalDenyOnly: pathsToCover(view).map(({ path }) => path),
          literalAllowWithinDeny: [...SYSTEM, ...view.shown, ...readable, folders.dir, folders.home, tmp],
        },
        writeConfig: {
          allowOnly: DEVICES,
          literalAllowOnly: [...(command.readOnly ? [] : [folders.dir]), ...writable, folders.home, tmp],
          denyWithinAllow: [],
          literalDenyWithinAllow: [join(folders.dir, '.git')],
        },
      });
      const env = { ...command.env, COMMAND_TMPDIR: tmp, ...proxy?.env };
      return { launch: groupLaunch(bash, { ...command, script, env }), proxy };
    },
  };
}
