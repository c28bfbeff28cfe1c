import type { Variables } from '../environment.ts';
import type { Overlay } from '../layers.ts';
import type { CommandProxy } from '../network/proxy.ts';
import type { Sandbox, SandboxCommand } from '../sandbox.ts';
import type { Launch } from '../supervise.ts';

/** A command whose folders and environment are ready. */
export interface PreparedCommand extends SandboxCommand {
  env: Variables;
  overlays: Overlay[];
  /** The host's path of the command's TMPDIR. */
  tmp: string;
}

/** What differs between bubblewrap, macOS and no sandbox at all. */
export interface Confinement extends Pick<Sandbox, 'confined' | 'fixedPaths' | 'inside'> {
  canOverlay(overlay: Overlay): Promise<boolean>;
  /** Says how to start a command. The caller closes the proxy when the command has ended. */
  launch(command: PreparedCommand): Promise<{ launch: Launch; proxy?: Pick<CommandProxy, 'close'> }>;
}
