import { join, relative } from 'node:path';
import { collectEntries } from '../ecosystems/index.ts';
import { nearest } from '../ecosystems/shared/folders.ts';
import type { Project, SetupStep } from '../ecosystems/shared/project.ts';
import type { SandboxFolders } from '../sandbox/sandbox.ts';
import { quote } from '../text/quote.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { removeTree } from '../workspace/remove-tree.ts';
import { type InstallSource, linkSteps, type SetupReason } from './install-source.ts';
import { Installs, type InstallTools } from './installs.ts';
import type { Check, Service, ToolchainRequest } from './parts.ts';
import { ownInterpreters, ownVersions, toolchainRequests, versionsForInstall } from './requests.ts';
import { isBroken, type SetupRun } from './runs.ts';
import type { Session } from './session.ts';
import { atHome, locate, SETUP_TIMEOUT_MS, SetupCommands } from './setup-commands.ts';
import { findToolchain } from './toolchains/catalog.ts';
import { type HostToolchains, provideToolchains } from './toolchains.ts';

const WITHOUT_RETRIES = collectEntries(({ withoutRetries }) => withoutRetries);

/** Gives checkouts their third-party code from the cache, then links each one's own code. */
export class Provisioner {
  readonly installs: Installs;
  readonly #session: Session;
  readonly #commands: SetupCommands;
  readonly #host: HostToolchains;
  readonly #base: InstallSource;
  readonly #requests: ToolchainRequest[];
  readonly #toolsFor: (project: Project) => Promise<InstallTools>;
  readonly #others = new Map<string, Promise<HostToolchains>>();

  /** `inherited` gives the tools for an install that has no use for what sets `host` apart. */
  constructor(
    session: Session,
    host: HostToolchains,
    base: InstallSource,
    inherited?: (project: Project) => Promise<InstallTools> | undefined,
  ) {
    this.#session = session;
    this.#host = host;
    this.#base = base;
    this.#requests = toolchainRequests(base.environment);
    this.#commands = new SetupCommands(session, host);
    this.#toolsFor = (project) => inherited?.(project) ?? this.#ownTools(project);
    this.installs = new Installs(session, this.#toolsFor, base);
  }

  /** Returns the commands that it took, up to the first that broke. */
  async provision(
    checkout: Checkout,
    source: InstallSource,
    reason: SetupReason,
    link: SetupStep[],
  ): Promise<SetupRun[]> {
    const { projects } = source.environment;
    const { folders } = checkout;
    const dependencies = await this.installs.ensure(source);
    const runs: SetupRun[] = dependencies.map(({ id, layers, ...run }) => run);
    for (const { source, output } of dependencies.flatMap(({ layers }) => layers)) {
      const at = locate(output, folders);
      if (!folders.layers.some((layer) => layer.at === at)) folders.layers.push({ source, at });
    }
    this.#commands.enter(folders, source.environment);

    const hosts = new Map<Project, HostToolchains>();
    for (const project of projects) hosts.set(project, (await this.#toolsFor(project)).host);
    folders.readable = [...new Set([folders, ...hosts.values()].flatMap(({ readable }) => readable))];
    const foldersFor = (project: Project | undefined) =>
      project && versionsForInstall(project, this.#base.environment).length > 0
        ? this.withToolchains(folders, hosts.get(project) ?? this.#host)
        : folders;

    const pending = this.#session.executionHost.sandbox.fixedPaths ? [] : projects;
    for (const project of pending) {
      if (!project.install || runs.some(isBroken)) continue;
      runs.push(await this.#commands.install(checkout, reason, project, project.install, foldersFor(project)));
    }
    for (const step of link) {
      const own = foldersFor(nearest(projects, step.cwd));
      if (!runs.some(isBroken)) runs.push(await this.#commands.step(own, step, reason, projects));
    }
    const { home } = this.#session.executionHost.sandbox.inside(folders);
    const offline = projects.toReversed().flatMap((project) => Object.entries(project.offline));
    for (const [name, value] of [...WITHOUT_RETRIES, ...offline]) folders.env[name] = atHome(value, home);
    Object.assign(folders.env, source.environment.env);
    return runs;
  }

  /** Fetches the versions that only some of these checks ask for. It needs no checkout, and so comes before one is taken. */
  async provideVersions(checks: Check[]): Promise<Map<Check, HostToolchains>> {
    const provided = new Map<Check, HostToolchains>();
    for (const check of checks) {
      const own = ownVersions(check, this.#requests);
      if (own.length > 0) provided.set(check, await this.#provide(own));
    }
    return provided;
  }

  /** What runs a separate job's checks on a tree: the job's own install, under its own interpreters. */
  async forJob(job: string, checks: Check[], tree: InstallSource) {
    const enter = (one: InstallSource) => ({
      ...one,
      environment: { ...one.environment, ...one.environment.separate?.[job] },
    });
    const [base, source] = [enter(this.#base), enter(tree)];
    const provisioner = await this.withInterpreters(
      checks.flatMap(({ toolchains = [] }) => toolchains),
      base,
    );
    return { provisioner, source, link: linkSteps(base, source) };
  }

  /** A provisioner whose installs are made with the interpreters among `wanted`. */
  async withInterpreters(wanted: ToolchainRequest[], base = this.#base): Promise<Provisioner> {
    const own = ownInterpreters(wanted, this.#requests);
    const host = own.length > 0 ? await this.#provide(own) : this.#host;
    const environment = { ...base.environment, provided: [...own, ...this.#requests] };
    const usesOwn = ({ toolchains }: Project) =>
      toolchains.some(({ name }) => own.some((one) => findToolchain(one.name) === findToolchain(name)));
    const inherited = (project: Project) => (usesOwn(project) ? undefined : this.#toolsFor(project));
    return new Provisioner(this.#session, host, { ...base, environment }, inherited);
  }

  /** Its toolchains, saying also where the versions that only some of these checks ask for are not the ones that they get. */
  async withShortfalls(checks: Check[]): Promise<HostToolchains> {
    const interpreters = checks
      .map(({ separate, toolchains = [] }) => (separate ? ownInterpreters(toolchains, this.#requests) : []))
      .filter((own) => own.length > 0);
    const hosts = [this.#host, ...(await this.provideVersions(checks)).values()];
    for (const own of interpreters) hosts.push(await this.#provide(own));
    const unmet = new Map(hosts.flatMap((one) => one.unmet).map((one) => [one.reason, one]));
    return { ...this.#host, unmet: [...unmet.values()], notes: [...new Set(hosts.flatMap(({ notes }) => notes))] };
  }

  async #ownTools(project: Project): Promise<InstallTools> {
    const own = versionsForInstall(project, this.#base.environment);
    if (own.length === 0) return { host: this.#host, commands: this.#commands };
    const host = await this.#provide(own);
    return { host, commands: new SetupCommands(this.#session, host) };
  }

  #provide(own: ToolchainRequest[]): Promise<HostToolchains> {
    const key = own.map(({ name, version }) => `${name}@${version}`).join();
    const host = this.#others.get(key) ?? provideToolchains(this.#session, [...own, ...this.#requests]);
    this.#others.set(key, host);
    return host;
  }

  /** Those whose server is here. Without the others, whatever has no need of them still runs. */
  available(services: Service[]): Service[] {
    return services.filter(({ toolchains = [] }) => !toolchains.some(({ name }) => this.#host.missing.includes(name)));
  }

  /** A provisioned checkout's folders, with other toolchains in the place of the environment's. */
  withToolchains(folders: SandboxFolders, { path, env, readable }: HostToolchains): SandboxFolders {
    const PATH = (folders.env.PATH ?? '').replace(this.#host.path, () => path);
    return {
      ...folders,
      readable: [...new Set([...folders.readable, ...readable])],
      env: { ...folders.env, ...env, PATH },
    };
  }

  /** Takes back what `provision` gave a checkout. Copies are removed from inside the sandbox, where no link leads out. */
  async withdraw({ folders }: Checkout): Promise<void> {
    const { executionHost, signal } = this.#session;
    const inside = executionHost.sandbox.inside(folders);
    const paths = folders.layers
      .splice(0)
      .map(({ at }) =>
        quote(at.startsWith(folders.home) ? inside.home + at.slice(folders.home.length) : relative(folders.dir, at)),
      );
    for (const name of Object.keys(folders.env)) delete folders.env[name];
    if (paths.length === 0) return;
    await executionHost.sandbox.run({
      folders,
      script: `rm -rf -- ${paths.join(' ')}`,
      timeoutMs: SETUP_TIMEOUT_MS,
      signal,
    });
    await removeTree(join(folders.state, 'layers'));
  }
}
