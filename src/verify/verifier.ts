import { loadGrammars } from '../ecosystems/index.ts';
import { detectEnvironment } from '../environment/environment.ts';
import type { Trust } from '../environment/install-source.ts';
import { type InstallSource, keepsFolder, linkSteps } from '../environment/install-source.ts';
import type { Relocked } from '../environment/lockfiles.ts';
import { portableLockfiles, relockSteps } from '../environment/lockfiles.ts';
import { Provisioner } from '../environment/provisioner.ts';
import { readTree } from '../environment/read-tree.ts';
import { isBroken } from '../environment/runs.ts';
import { withServices } from '../environment/services.ts';
import { Session } from '../environment/session.ts';
import { type HostToolchains, probeToolchains, reasonsNotToRun } from '../environment/toolchains.ts';
import type { ChangedDependency } from '../policy/dependencies.ts';
import { LastingShortage, MachineFault, machineFault } from '../sandbox/machine-fault.ts';
import { readChangedFiles } from '../workspace/changed-files.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { Evidence } from './evidence.ts';
import { buildEvidence, type RunResults } from './evidence-builder.ts';
import { formatFiles } from './format.ts';
import { judgeTargets } from './judge/claims.ts';
import { mergeFindings } from './judge/findings.ts';
import { type Attempts, judge } from './judge/judge.ts';
import { toOutcomes } from './judge/outcome.ts';
import { judgeFailures } from './judge/regressions.ts';
import { judgeDropped } from './judge/unrun.ts';
import { runBaseline } from './states/baseline.ts';
import { type ObservedChange, Observer } from './states/observe.ts';
import { mixTrees } from './states/trees.ts';
import { runTrial } from './states/trial.ts';
import type { Claim, Trial, TrialRequest, Verifier, VerifierOptions } from './verifier-contract.ts';

const STOPPED_EARLY = 'Only the changed tests were run, since they already fail.';

/** Makes a verifier for one base. It reads the base's manifests, and runs nothing until it is asked to. */
export async function createVerifier(options: VerifierOptions): Promise<Verifier> {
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
  const byProducts = async () => (await baseline())[0].checks.flatMap(({ left }) => left ?? []);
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

  async function observe(claim: Claim, change: ObservedChange, provisioner: Provisioner): Promise<RunResults> {
    const observer = new Observer(session, provisioner, change);
    const early = claim.failFast ? await observer.changedTests() : undefined;
    const attempts = async () => [...(await change.baseline).flatMap((one) => one ?? []), ...observer.attempts];
    if (early) {
      const findings = mergeFindings(judgeFailures(early), { notVerified: [STOPPED_EARLY] });
      return { findings, head: early.head, attempts: await attempts() };
    }
    const seen = await observer.everything(claim.failFast ?? false);
    const head = toOutcomes(...seen.head);
    const dropped = judgeDropped(environment.checks.filter((check) => !change.checks.includes(check)));
    return {
      findings: mergeFindings(judge(seen), dropped, judgeTargets(claim.targets ?? [], head)),
      head,
      attempts: await attempts(),
    };
  }

  async function verify(claim: Claim): Promise<Evidence> {
    const [provisioned, head, changes, baseTree, headTree] = await Promise.all([
      claim.forbidden ? undefined : provisioning(),
      sourceAt(claim.head),
      repository.changes(base.commit, claim.head),
      repository.treeId(base.commit),
      repository.treeId(claim.head),
    ]);
    const files = await readChangedFiles(repository, changes);
    await loadGrammars(files);
    const host = provisioned?.host;
    const gaps = host ? reasonsNotToRun(environment, host) : [claim.forbidden ?? ''];
    let results: RunResults = { findings: mergeFindings({ gaps }), head: new Map(), attempts: [] };
    if (provisioned && gaps.length === 0) {
      const trees = session.track(mixTrees(repository, { base: baseTree, head: headTree }, changes, files));
      const checks = environment.checks.filter((check) => keepsFolder(check, base, head));
      results = await observe(
        claim,
        { base, head, trees, files, checks, baseline: baseline() },
        provisioned.provisioner,
      );
    }
    session.signal.throwIfAborted();
    const revisions = { base: { commit: base.commit, tree: baseTree }, head: { commit: claim.head, tree: headTree } };
    return buildEvidence(
      session,
      { claim, revisions, environment, tree: head.tree, toolchains: host?.found ?? [], changes, files },
      results,
    );
  }

  async function trial(request: TrialRequest): Promise<Trial> {
    const [{ host, provisioner }, source] = await Promise.all([provisioning(), sourceAt(request.commit)]);
    if (!canRun(host)) return { command: '', output: '', tests: [] };
    return runTrial(session, provisioner, { base, source }, request);
  }

  /** Work that a fault of the machine stops is tried again. If it recurs, a run that cannot wait goes on with `instead`. */
  function despiteFaults<T>(work: (isRetry: boolean) => Promise<T>, instead: (why: string) => T | Promise<T>) {
    const tried = session.retryingAlone(work).catch((error) => {
      const fault = machineFault(error, repository.gitDir);
      // Waiting would not help a command that uses up the disk or the memory on its own.
      if (!fault || (options.executionHost.canWait && !(fault instanceof LastingShortage))) throw fault ?? error;
      return instead(`${fault.message} That says nothing about the change. ${fault.remedy}`);
    });
    return session.track(tried);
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
    baseline: () => session.track(baseline().then(() => undefined)),
    byProducts: () => despiteFaults(byProducts, () => []),
    prepare: (checkout, commit) => session.track(session.retryingAlone(() => prepare(checkout, commit))),
    relock: (commit, changed) => session.track(session.retryingAlone(() => relock(commit, changed))),
    withServices: (script) => withServices(config.services, script),
    format: (checkout, paths) => session.track(formatFiles(session, environment, checkout, paths)),
    verify: (claim) =>
      despiteFaults(
        // On a retry the base goes first, so that nothing of the change's is on the disk beside it.
        (isRetry) => (isRetry ? baseline().then(() => verify(claim)) : verify(claim)),
        (why) => verify({ ...claim, forbidden: why }),
      ),
    trial: (request) =>
      despiteFaults(
        () => trial(request),
        (why) => ({ command: '', output: why, tests: [] }),
      ),
    close: () => session.close(),
  };
}
