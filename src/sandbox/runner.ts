import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../config/user-error.ts';
import type { Confinement } from './confinement/confinement.ts';
import type { Variables } from './environment.ts';
import { applyLayers } from './layers.ts';
import type { Limits } from './limits/limits.ts';
import { Meter } from './limits/meter.ts';
import { machineFault } from './machine-fault.ts';
import type { CommandResult, Sandbox, SandboxCommand, SandboxFolders } from './sandbox.ts';
import { supervise } from './supervise.ts';

/** Linux allows one argument 128 KiB. */
const MAX_ARGUMENT_BYTES = 100_000;

/**
 * The part of the sandbox that every kind of confinement shares: it prepares a command's folders, layers and
 * environment, and sees it to its end.
 */
export class SandboxRunner implements Sandbox {
  readonly confined: boolean;
  readonly fixedPaths: boolean;
  readonly #confinement: Confinement;
  readonly #env: Variables;
  readonly #limits: Limits;
  readonly #meter: Meter;
  readonly #closing = new AbortController();
  /** Each command that has not ended. */
  readonly #running = new Map<Promise<unknown>, SandboxCommand>();

  constructor(confinement: Confinement, env: Variables, limits: Limits) {
    this.confined = confinement.confined;
    this.fixedPaths = confinement.fixedPaths;
    this.#confinement = confinement;
    this.#env = env;
    this.#limits = limits;
    this.#meter = new Meter(limits);
  }

  inside(folders: SandboxFolders): { dir: string; home: string } {
    return this.#confinement.inside(folders);
  }

  async run(command: SandboxCommand): Promise<CommandResult> {
    const signal = AbortSignal.any([this.#closing.signal, ...(command.signal ? [command.signal] : [])]);
    signal.throwIfAborted();
    // Commands in the same folders take turns: an overlay cannot be mounted twice, and a running command could swap a
    // folder for a link while the next one's mounts are being made.
    const excludes = ({ folders, alone }: SandboxCommand) =>
      folders.state === command.folders.state || alone || command.alone;
    const earlier = [...this.#running].flatMap(([run, other]) => (excludes(other) ? [run] : []));
    const result = settledOrAborted(earlier, signal).then(() => this.#run({ ...command, signal }));
    this.#running.set(result, command);
    try {
      return await result;
    } catch (error) {
      throw machineFault(error, command.folders.dir) ?? error;
    } finally {
      this.#running.delete(result);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('The sandbox is closed.'));
    await Promise.allSettled(this.#running.keys());
  }

  async #run(command: SandboxCommand): Promise<CommandResult> {
    command.signal?.throwIfAborted();
    const { folders } = command;
    const env = { ...this.#env, HOME: this.inside(folders).home, ...folders.env, ...command.env };
    checkVariables(env);
    const tmp = join(folders.state, 'tmp');
    await mkdir(tmp, { recursive: true });
    const overlays = await applyLayers(folders, this.#confinement.canOverlay);

    const fitsArgument = Buffer.byteLength(command.script) < MAX_ARGUMENT_BYTES && !command.script.includes('\0');
    const file = fitsArgument ? undefined : `.script-${randomUUID()}`;
    if (file) await writeFile(join(folders.home, file), command.script, { flag: 'wx' });
    const script = file ? `eval "$(<"$HOME/${file}")"` : command.script;

    const { launch, proxy } = await this.#confinement.launch({ ...command, script, env, overlays, tmp });
    try {
      const result = await this.#meter.watch(command, (oversight) =>
        supervise(launch, command, this.#limits, oversight),
      );
      return { ...result, hosts: proxy?.close() ?? { reached: [], blocked: [] } };
    } catch (error) {
      proxy?.close();
      throw error;
    } finally {
      if (file) await rm(join(folders.home, file), { recursive: true, force: true });
    }
  }
}

/**
 * Refuses a variable that cannot be set. A repository chooses some of them, and a NUL would start a new argument of
 * bubblewrap's.
 */
function checkVariables(env: Variables): void {
  const [name] = Object.entries(env).find(([name, value]) => !/^[^=\0]+$/.test(name) || value.includes('\0')) ?? [];
  if (name === undefined) return;
  throw new UserError(
    `${JSON.stringify(name)} cannot be set as an environment variable.`,
    'Give it a name without "=", and keep NUL characters out of its name and value.',
  );
}

function settledOrAborted(runs: Promise<unknown>[], signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      signal.removeEventListener('abort', done);
      resolve();
    };
    signal.addEventListener('abort', done);
    void Promise.allSettled(runs).then(done);
  });
}
