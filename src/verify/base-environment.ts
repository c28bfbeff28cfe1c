import type { RepositoryConfig } from '../config/repository.ts';
import { ConfigError } from '../config/repository-file.ts';
import { digest } from '../ecosystems/shared/tree.ts';
import { affectedBy, withoutProjects } from '../environment/affected.ts';
import { detectEnvironment, type Environment } from '../environment/environment.ts';
import { type InstallSource, linkSteps, type Trust } from '../environment/install-source.ts';
import { portableLockfiles, type Relocked, relockSteps } from '../environment/lockfiles.ts';
import { findMentions } from '../environment/mentions.ts';
import { installsFromLostPath, withMovedScripts } from '../environment/moved-paths.ts';
import type { ToolchainRequest } from '../environment/parts.ts';
import { Provisioner } from '../environment/provisioner.ts';
import { readTree } from '../environment/read-tree.ts';
import { toolchainRequests } from '../environment/requests.ts';
import { isBroken } from '../environment/runs.ts';
import { withServices } from '../environment/services.ts';
import { Session } from '../environment/session.ts';
import type { WorkflowUse } from '../environment/sources/from-workflows.ts';
import type { Workflows } from '../environment/sources/workflows/jobs.ts';
import { readWorkflows } from '../environment/sources/workflows/read.ts';
import { type HostToolchains, provideToolchains, reasonsNotToRun } from '../environment/toolchains.ts';
import type { ChangedDependency } from '../policy/dependencies.ts';
import { MachineFault } from '../sandbox/machine-fault.ts';
import { writeBaseRefs } from '../workspace/base-refs.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { asConfigError, readConfig } from '../workspace/settings-files.ts';
import type { Attempts } from './judge/judge.ts';
import { runBaseline } from './states/baseline.ts';
import { alwaysAsked, joinAttempts } from './states/deferred.ts';
import { isSampled } from './states/result.ts';
import { maySample, sampledSuites } from './states/samples.ts';
import type { ProvidedTree } from './states/tree-results.ts';
import type { VerifierOptions } from './verifier-contract.ts';
import { type BaseTrials, findWorkingBase, type TriedBase } from './working-base.ts';

const NOTHING_RUN: Attempts = [{ setup: [], rewrote: [], checks: [] }];

/** The environment in which one change is judged, with what provides it. */
export interface ProvidedBase {
  base: InstallSource;
  host: HostToolchains;
  provisioner: Provisioner;
  /** The versions that a change raises while it still promises the old ones. */
  further?: ToolchainRequest[];
  /** The base's results. Until a check is named it may be only a sample, and for one change it may not have run at all. */
  baseline(names?: string[]): Promise<Attempts>;
  /** The same, with no sample among them. */
  wholeBaseline(): Promise<Attempts>;
  /**
   * A later commit, with its own manifests under the base's workflows and projects. If their installs name a path that it
   * lacks, its own workflows give all installs.
   */
  sourceAt(commit: string): Promise<InstallSource>;
  /** The same commit as it would have itself checked, and what the base has found in the same way. */
  ownSource(head: InstallSource): Promise<{ known: Environment; own: InstallSource }>;
}

export type BaseEnvironment = Awaited<ReturnType<typeof openBaseEnvironment>>;

/** Finds the environment of one base, and provides it to checks and to roles. It runs nothing until it is asked to. */
export async function openBaseEnvironment(options: VerifierOptions) {
  const { config, proposal, baseBranch: branch } = options;
  const { repository } = options.workspace;
  const tree = await readTree(repository, options.base);
  const workflows = await readWorkflows(tree, { branch });
  if (workflows.jobs.length > 0) await writeBaseRefs(repository, options.onto?.commit ?? options.base, branch);
  const trust: Trust = options.foreignBase ? { merged: false, baseSetup: async () => [] } : { merged: true };
  const found = detectEnvironment(tree, config, { workflows, proposal });
  const inBase = (environment: Environment): InstallSource => ({
    state: 'base',
    commit: options.base,
    tree,
    environment,
    trust,
  });
  const session = new Session(options);
  /** The services of a role's shell: the configured commands at first, and the servers too once they are provided. */
  let forShells = found.services.filter(({ toolchains }) => !toolchains);
  const shared = new Map<string, Promise<unknown>>();

  /**
   * Shared work may be left unawaited, so `close` waits for it and its failure is never an unhandled one. After a fault of
   * the machine it is begun anew.
   */
  function once<T>(parts: unknown[], work: () => Promise<T>): Promise<T> {
    const key = digest(parts);
    const forget = (error: unknown) => {
      if (error instanceof MachineFault) shared.delete(key);
      throw error;
    };
    if (!shared.has(key)) shared.set(key, session.track(work().catch(forget)));
    return shared.get(key) as Promise<T>;
  }

  async function provisioning(environment: Environment) {
    const requests = toolchainRequests(environment);
    const host = await once(['toolchains', requests], () => provideToolchains(session, requests));
    return { host, provisioner: new Provisioner(session, host, inBase(environment)) };
  }

  function runBase(
    whole: Environment,
    names: string[],
    part: Pick<ProvidedTree, 'only' | 'sample'> = {},
  ): Promise<Attempts> {
    const environment = { ...whole, leftOut: [] };
    return once(['base', environment, names, part], async () => {
      const { host, provisioner } = await provisioning(environment);
      if (reasonsNotToRun(environment, host).length > 0) return NOTHING_RUN;
      return runBaseline(session, { source: inBase(environment), host, provisioner, ...part }, names);
    });
  }

  async function installBase(environment: Environment): Promise<Attempts> {
    const { host, provisioner } = await provisioning(environment);
    if (lacksToolchain(environment, host)) return NOTHING_RUN;
    return [{ setup: await provisioner.installs.ensure(inBase(environment)), rewrote: [], checks: [] }];
  }

  async function choose(
    changed: string[] | undefined,
    run: BaseTrials['run'],
  ): Promise<Omit<TriedBase, 'attempts'> & Partial<TriedBase>> {
    const mentioned = changed && (await findMentions(repository, options.base, found, changed));
    const seen = new Set<string>();
    const detect = (use: WorkflowUse) => {
      const whole = detectEnvironment(tree, config, { workflows, proposal, use, changed });
      const environment = changed ? affectedBy(whole, changed, mentioned) : whole;
      const key = digest({ ...environment, leftOut: [] });
      return seen.has(key) ? undefined : seen.add(key) && environment;
    };
    // With nothing to choose between, the base need not be run ahead of the change.
    const only = workflows.jobs.length === 0 && found.projects.length <= 1 && !found.services.some(({ from }) => from);
    if (only) return { use: 'all', environment: found };
    const lackToolchain = async (environment: Environment) => {
      const { host } = await provisioning(environment);
      const lacks = environment.projects.filter((one) => lacksToolchain({ ...environment, projects: [one] }, host));
      return lacks.map(({ name }) => name);
    };
    return findWorkingBase({ paths: tree.paths, changed, detect, lackToolchain, run });
  }

  /** The configuration, with the paths in its checks that a change moves and updates in its own. */
  async function followMoves(head: string): Promise<RepositoryConfig> {
    const { checks } = config;
    if (!checks) return config;
    const own = await readConfig(repository, head).catch(asConfigError);
    if (own instanceof ConfigError || !own.checks || digest(own.checks) === digest(checks)) return config;
    return { ...config, checks: withMovedScripts(checks, own.checks, await repository.changes(options.base, head)) };
  }

  /** Without `runsChecks`, the environment is chosen by its set-up alone. */
  async function provide(changed: string[] | undefined, runsChecks: boolean): Promise<ProvidedBase> {
    const run: BaseTrials['run'] = (one, only) =>
      runBase(one, changed ? alwaysAsked(one) : one.checks.map(({ name }) => name), {
        only,
        sample: !only && maySample(changed),
      });
    const { use, environment, attempts } = await choose(changed, runsChecks ? run : installBase);
    const base = inBase(environment);
    async function baseline(names: string[] = []): Promise<Attempts> {
      if (!runsChecks) return (await forChange()).baseline();
      const known = attempts ?? (await run(environment));
      const more = names.filter((name) => !known[0].checks.some((one) => one.run.name === name && !isSampled(one)));
      return more.length > 0 ? joinAttempts(known, await runBase(environment, more)) : known;
    }
    const baseSetup = async () => (await baseline())[0].setup;
    const sources = { workflows, proposal, use, changed };
    const { host, provisioner } = await provisioning(environment);
    return {
      base,
      host: runsChecks ? await provisioner.withShortfalls(environment.checks) : host,
      provisioner,
      baseline,
      wholeBaseline: async () => baseline(sampledSuites((await baseline())[0])),
      async sourceAt(commit) {
        if (commit === base.commit) return base;
        const later = await readTree(repository, commit);
        const detect = (given: Workflows) =>
          detectEnvironment(later, config, { ...sources, workflows: given, base: environment });
        let own = options.baseDependencies ? environment : detect(workflows);
        if (!options.baseDependencies && installsFromLostPath(own, { base: tree, head: later })) {
          const { projects, link, separate = {} } = detect(await readWorkflows(later, { branch }));
          own = { ...own, projects, link, separate: { ...own.separate, ...separate } };
        }
        return { state: 'head', commit, tree: later, environment: own, trust: { merged: false, baseSetup } };
      },
      async ownSource(head) {
        if (options.baseDependencies || head === base) return { known: environment, own: base };
        const known = workflows.jobs.length > 0 || use !== 'all' ? detectEnvironment(tree, config, sources) : found;
        const own = detectEnvironment(head.tree, await followMoves(head.commit), {
          ...sources,
          workflows: await readWorkflows(head.tree, { branch }),
        });
        return { known, own: { ...head, environment: withoutIdle(own, known, environment) } };
      },
    };
  }

  /** For a change to these paths; without them, for any. */
  const forChange = (changed?: string[]): Promise<ProvidedBase> =>
    once(['change', changed], () => provide(changed, true));
  /** A role starts its work while the base's checks still run. */
  const forRoles = () => once(['roles'], () => provide(undefined, false));

  async function prepare(checkout: Checkout, commit = checkout.commit) {
    const { base, host, provisioner, sourceAt } = await forRoles();
    const source = await sourceAt(commit);
    forShells = provisioner.available(base.environment.services);
    checkout.appearAt(session.executionHost.sandbox.inside(checkout.folders).dir);
    await provisioner.withdraw(checkout);
    // `verify` names what is missing; a role can still read and edit.
    if (lacksToolchain(base.environment, host) && !found.configured) return undefined;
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
    const { base, provisioner, sourceAt } = await forRoles();
    const source = await sourceAt(commit);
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

  return {
    session,
    /** As it was found, before any of it was run. */
    found: inBase(found),
    forChange,
    forRoles,
    prepare,
    relock,
    withServices: (script: string) => withServices(forShells, script),
    commands: {
      setup: [...found.projects.flatMap(({ install }) => install ?? []), ...found.link].map(({ command }) => command),
      checks: found.checks.map(({ name, kind, cwd, command }) => ({
        name,
        kind,
        command: cwd ? `cd ${cwd} && ${command}` : command,
      })),
    },
  };
}

function lacksToolchain({ projects }: Environment, { missing }: HostToolchains): boolean {
  return projects.some(({ toolchains }) => toolchains.some(({ name }) => missing.includes(name)));
}

/** A change's own environment, without the base's projects that are not set up for it. */
function withoutIdle(own: Environment, known: Environment, used: Environment): Environment {
  const has = ({ projects }: Environment, name: string) => projects.some((project) => project.name === name);
  const idle = own.projects.filter(({ name }) => has(known, name) && !has(used, name));
  return idle.length > 0 ? withoutProjects(own, idle) : own;
}
