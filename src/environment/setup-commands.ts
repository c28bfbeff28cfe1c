import { join } from 'node:path';
import type { Install, Project, SetupStep, Step } from '../ecosystems/shared/project.ts';
import { digest } from '../ecosystems/shared/tree.ts';
import type { SandboxFolders } from '../sandbox/sandbox.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { Environment } from './environment.ts';
import type { SetupReason } from './install-source.ts';
import { Network } from './network.ts';
import { isBroken, type SetupRun } from './runs.ts';
import type { Session } from './session.ts';
import type { HostToolchains } from './toolchains.ts';

export const SETUP_TIMEOUT_MS = 30 * 60_000;
/** A download that broke off. Another try costs less than a lesser install, or a verdict that the network decided. */
const LOST_CONNECTION = /ECONNRESET|ESOCKETTIMEDOUT|socket hang up|[Cc]onnection (reset|broken)|ReadTimeoutError/;
const MAX_FULL_LOG = 20_000;

/** A script that first enters a step's folder and sets its variables, and ends if it cannot. */
export function withPrelude({ prelude }: Step, script: string): string {
  return [...prelude.map((statement) => `${statement} || exit`), script].join('\n');
}

/** Resolves a path of a project, which starts at the checkout or, with `~/`, at HOME. */
export function locate(path: string, { dir, home }: { dir: string; home: string }): string {
  return path.startsWith('~/') ? join(home, path.slice(2)) : join(dir, path);
}

/** The value of a project's variable, with each `~/` that starts a path written out. */
export const atHome = (value: string, home: string): string => value.replace(/(?<=^|=)~(?=\/)/g, () => home);

/** Runs the commands of set-up, each with its environment and no more network than its tree is trusted with. */
export class SetupCommands {
  readonly #session: Session;
  readonly #host: HostToolchains;
  readonly #network: Network;

  constructor(session: Session, host: HostToolchains) {
    this.#session = session;
    this.#host = host;
    this.#network = new Network(session);
  }

  async install(
    checkout: Checkout,
    reason: SetupReason,
    project: Project,
    install: Install,
    folders = checkout.folders,
  ) {
    const { repository } = this.#session;
    const edits = await Promise.all(
      Object.entries(install.replaced ?? {}).map(async ([path, content]) => ({
        path,
        mode: '100644',
        oid: await repository.writeBlob(content),
      })),
    );
    const tree = await checkout.snapshot();
    await checkout.restore(await repository.editTree(tree, edits));
    const step = { command: install.command, script: install.script, cwd: '', prelude: [], network: true };
    let result = await this.step(folders, step, reason, [project]);
    const { unlocked, fallback } = install;
    const isOutOfStep = unlocked && result.run.outcome === 'failed' && new RegExp(unlocked.when).test(result.log);
    if (isOutOfStep && (await this.#baseNeeded(unlocked.caveat, reason))) {
      const retry = await this.step(folders, { ...step, script: unlocked.script }, reason, [project]);
      result = { ...retry, caveat: unlocked.caveat };
    } else if (isOutOfStep) result = { ...result, staleLockfile: unlocked.lockfile };
    const mayGoOn = result.run.outcome === 'failed' && (!isOutOfStep || result.caveat);
    if (fallback && mayGoOn && (await this.#baseNeeded(fallback.caveat, reason))) {
      const { command, script = command } = fallback;
      const lesser = await this.step(folders, { ...step, command, script }, reason, [project]);
      if (!isBroken(lesser))
        result = {
          ...lesser,
          hosts: { ...result.hosts, reached: [...result.hosts.reached, ...lesser.hosts.reached] },
          caveat: [result.caveat ?? [], fallback.caveat].flat().join(' '),
          fullLog: result.log.slice(-MAX_FULL_LOG),
        };
    }
    await checkout.restore(tree);
    return result;
  }

  /** A change gets no allowance that its base did not need. */
  async #baseNeeded(allowance: string, { trust }: SetupReason): Promise<boolean> {
    return trust.merged || (await trust.baseSetup()).some(({ caveat }) => caveat?.includes(allowance));
  }

  async step(
    folders: SandboxFolders,
    step: SetupStep,
    { state, trust, repeat, suffix = '' }: SetupReason,
    projects: Project[],
  ): Promise<SetupRun> {
    const name = `setup${suffix}`;
    const label = { state, name, kind: 'setup', command: step.command, ...(repeat && { repeat }) } as const;
    const command = { folders, script: withPrelude(step, step.script ?? step.command), timeoutMs: SETUP_TIMEOUT_MS };
    const run = async () => {
      const ran = step.network
        ? await this.#network.connect(projects, trust, command, (online) => this.#session.execute(label, online))
        : await this.#session.execute(label, command);
      await this.#session.announce(ran);
      return ran;
    };
    const first = await run();
    const isCutOff = step.network && first.run.outcome === 'failed' && LOST_CONNECTION.test(first.log.slice(-2000));
    const result = isCutOff && first.hosts.blocked.length === 0 ? await run() : first;
    const owner =
      projects.find(({ link }) => link.some((one) => digest(one) === digest(step))) ??
      (projects.length === 1 ? projects[0] : undefined);
    return { ...result, ...(owner && { project: owner.name }), ...(owner?.from && { from: owner.from }) };
  }

  /** Shows the toolchains to a checkout's commands, and sets the variables that lead to them and to the projects' installs. */
  enter(folders: SandboxFolders, { projects, env, services }: Environment): void {
    folders.readable = [...new Set([...folders.readable, ...this.#host.readable])];
    folders.hostNames = services.flatMap(({ hostNames }) => hostNames ?? []);
    const inside = this.#session.executionHost.sandbox.inside(folders);
    // Of several projects of one kind, the first gives the variables that every command starts with.
    const variables = projects.toReversed().flatMap(({ env }) => Object.entries(env));
    const path = projects.flatMap(({ path }) => path.map((folder) => locate(folder, inside)));
    Object.assign(folders.env, {
      ...Object.fromEntries(variables.map(([name, value]) => [name, atHome(value, inside.home)])),
      ...this.#host.env,
      PATH: [...path, this.#host.path].join(':'),
      ...env,
    });
  }
}
