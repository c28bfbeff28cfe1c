import { detectEnvironment } from '../environment/environment.ts';
import { type InstallSource, linkSteps, type Trust } from '../environment/install-source.ts';
import { portableLockfiles, type Relocked, relockSteps } from '../environment/lockfiles.ts';
import { Provisioner } from '../environment/provisioner.ts';
import { readTree } from '../environment/read-tree.ts';
import { isBroken } from '../environment/runs.ts';
import { withServices } from '../environment/services.ts';
import { Session } from '../environment/session.ts';
import { type HostToolchains, probeToolchains, reasonsNotToRun } from '../environment/toolchains.ts';
import type { ChangedDependency } from '../policy/dependencies.ts';
import { MachineFault } from '../sandbox/machine-fault.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { Attempts } from './judge/judge.ts';
import { runBaseline } from './states/baseline.ts';
import type { VerifierOptions } from './verifier-contract.ts';

export type BaseEnvironment = Awaited<ReturnType<typeof openBaseEnvironment>>;

/** Finds the environment of one base, and provides it to checks and to roles. It runs nothing until it is asked to. */
export async function openBaseEnvironment(options: VerifierOptions) {
  const { config } = options;
  const { repository } = options.workspace;
  const tree = await readTree(repository, options.base);
  const environment = detectEnvironment(tree, config);
  const trust: Trust = options.foreignBase ? { merged: false, baseSetup: async () => [] } : { merged: true };
  const base: InstallSource = { state: 'base', commit: options.base, tree, environment, trust };
  const session = new Session(options);

  const provisioning = once(async () => {
    const toolchains = environment.projects.flatMap(({ toolchains }) => toolchains);
    const host = await probeToolchains(session, toolchains);
    return { host, provisioner: new Provisioner(session, host, base) };
  });
  const canRun = (host: HostToolchains) => reasonsNotToRun(environment, host).length === 0;
  const baseline = once(async (): Promise<Attempts> => {
    const { host, provisioner } = await provisioning();
    if (!canRun(host)) return [{ setup: [], rewrote: [], checks: [] }];
    return runBaseline(session, provisioner, host, base);
  });
  const baseSetup = async () => (await baseline())[0].setup;

  async function sourceAt(commit: string): Promise<InstallSource> {
    if (commit === base.commit) return base;
    const later = await readTree(repository, commit);
    return {
      state: 'head',
      commit,
      tree: later,
      environment: options.baseDependencies ? environment : detectEnvironment(later, config, environment),
      trust: { merged: false, baseSetup },
    };
  }

  async function prepare(checkout: Checkout, commit = checkout.commit) {
    const { host, provisioner } = await provisioning();
    const source = await sourceAt(commit);
    await provisioner.withdraw(checkout);
    // `verify` names what is missing; a role can still read and edit.
    if (host.missing.length > 0 && !environment.configured) return undefined;
    const link = linkSteps(base, source);
    const tree = link.length > 0 ? await checkout.snapshot() : undefined;
    // Also after a fault of the machine, or a retry would take what set-up rewrote for the role's own edits.
    const runs = await provisioner
      .provision(checkout, source, source, link)
      .finally(() => tree && checkout.restore(tree));
    if (runs.length > 0) await checkout.ignoreUntracked();
    return runs.find(isBroken)?.run;
  }

  async function relock(commit: string, changed: ChangedDependency[]): Promise<Relocked> {
    const [{ provisioner }, source] = await Promise.all([provisioning(), sourceAt(commit)]);
    const steps = relockSteps(source.tree, changed);
    if (steps.length === 0 || options.baseDependencies) return { lockfiles: [] };
    // The base's install holds the package managers.
    await provisioner.installs.ensure(base);
    return session.inCheckout(source.state, commit, async (checkout) => {
      const broken = (await provisioner.provision(checkout, base, source, steps)).find(isBroken);
      if (broken) return { lockfiles: [], broken: broken.run };
      return portableLockfiles(repository, commit, await repository.changes(commit, await checkout.snapshot()));
    });
  }

  /**
   * Shared work may be left unawaited, so `close` waits for it and its failure is never an unhandled one. After a fault of
   * the machine it is begun anew.
   */
  function once<T>(work: () => Promise<T>): () => Promise<T> {
    let started: Promise<T> | undefined;
    return () => {
      started ??= session.track(
        work().catch((error) => {
          if (error instanceof MachineFault) started = undefined;
          throw error;
        }),
      );
      return started;
    };
  }

  return {
    session,
    base,
    provisioning,
    canRun,
    baseline,
    sourceAt,
    prepare,
    relock,
    withServices: (script: string) => withServices(config.services, script),
    commands: {
      setup: [...environment.projects.flatMap(({ install }) => install ?? []), ...environment.link].map(
        ({ command }) => command,
      ),
      checks: environment.checks.map(({ name, kind, cwd, command }) => ({
        name,
        kind,
        command: cwd ? `cd ${cwd} && ${command}` : command,
      })),
    },
  };
}
