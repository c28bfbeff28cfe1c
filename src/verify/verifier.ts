import { loadGrammars } from '../ecosystems/index.ts';
import { readTree } from '../environment/read-tree.ts';
import { reasonsNotToRun } from '../environment/toolchains.ts';
import { LastingShortage, machineFault } from '../sandbox/machine-fault.ts';
import { readChangedFiles } from '../workspace/changed-files.ts';
import { openApplication } from './app/index.ts';
import { openBaseEnvironment, type ProvidedBase } from './base-environment.ts';
import type { Evidence } from './evidence.ts';
import { buildEvidence, type RunResults } from './evidence-builder.ts';
import { formatFiles } from './format.ts';
import { tryFurtherVersions } from './further-versions.ts';
import { listUnmet } from './judge/blame.ts';
import { judgeTargets } from './judge/claims.ts';
import { mergeFindings } from './judge/findings.ts';
import { explainNoChecks } from './judge/missing-checks.ts';
import { decideVerdict } from './judge/verdict.ts';
import { withMovedBase } from './moved-base.ts';
import { type ObservedTree, observeTree } from './observe-tree.ts';
import { chooseChecks } from './own-commands.ts';
import { followVersions } from './own-versions.ts';
import { runMutations } from './proofs/mutations.ts';
import { withEveryBuild } from './states/idle-builds.ts';
import type { ObservedChange } from './states/observe.ts';
import { mixTrees } from './states/trees.ts';
import { runTrial } from './states/trial.ts';
import type { Claim, Trial, TrialRequest, Verifier, VerifierOptions } from './verifier-contract.ts';

/** Makes a verifier for one base. It reads the base's manifests, and runs nothing until it is asked to. */
export async function createVerifier(options: VerifierOptions): Promise<Verifier> {
  const { base, onto, workspace } = options;
  const own = await verifierOnBase(options);
  if (!onto || onto.commit === base) return own;
  const openOnTip = () => verifierOnBase({ ...options, base: onto.commit, scope: onto.scope });
  return withMovedBase(own, workspace.repository, { base, tip: onto.commit }, openOnTip);
}

async function verifierOnBase(options: VerifierOptions): Promise<Verifier> {
  const provided = await openBaseEnvironment(options);
  const { session, found, forChange, prepare, relock } = provided;
  const { repository } = session;
  const application = await openApplication(provided, options);
  const baseline = async () => (await forChange()).baseline();
  async function byProducts(whole: boolean) {
    const [{ checks }] = await (whole ? (await forChange()).wholeBaseline() : baseline());
    return checks.flatMap(({ left }) => left ?? []);
  }

  /** What was run on each tree that failed nothing. Only a failure is worth a second look within one run. */
  const observed = new Map<string, ObservedTree>();
  /** The files of the tests that last failed a change. The next is likely an attempt to fix them. */
  let suspects: string[] = [];

  async function provideFor(files: Parameters<typeof changedPaths>[0], commit: string) {
    const ofBase = await forChange(changedPaths(files));
    const head = await ofBase.sourceAt(commit);
    return { provided: await followVersions(session, ofBase, head), head };
  }

  async function observe(claim: Claim, tree: string, change: ObservedChange, provided: ProvidedBase) {
    const seen =
      observed.get(tree) ?? (await observeTree(session, provided, change, claim.failFast ? suspects : undefined));
    const { findings, head, attempts } = seen;
    suspects = findings.broken.flatMap(({ file }) => file ?? []);
    if (/^(proven|passed|flagged)$/.test(decideVerdict(findings).verdict)) observed.set(tree, seen);
    const targets = seen.isPartial ? {} : judgeTargets(claim.targets ?? [], head, findings.blocked);
    return { findings: mergeFindings(findings, targets), head, attempts };
  }

  async function verify(claim: Claim): Promise<Evidence> {
    const [changes, baseTree, headTree] = await Promise.all([
      repository.changes(found.commit, claim.head),
      repository.treeId(found.commit),
      repository.treeId(claim.head),
    ]);
    const files = await readChangedFiles(repository, changes);
    await loadGrammars(files);
    const revisions = { base: { commit: found.commit, tree: baseTree }, head: { commit: claim.head, tree: headTree } };
    const { external } = options.workspace;
    const absent = { base: await external.missing(found.commit), head: await external.missing(claim.head) };
    const destination = { branch: options.baseBranch, repositories: options.repositoryNames };
    const facts = { claim, revisions, destination, changes, files, absent, found: found.environment };
    const notRun = (gaps: string[]): RunResults => ({
      findings: mergeFindings({ gaps }),
      head: new Map(),
      attempts: [],
    });
    if (claim.forbidden) {
      const tree = await readTree(repository, claim.head);
      const known = {
        environment: found.environment,
        tree,
        toolchains: { found: [], notes: [] },
        harmless: [],
        replaced: [],
      };
      return buildEvidence(session, { ...facts, ...known }, notRun([claim.forbidden]));
    }

    const { provided, head } = await provideFor(files, claim.head);
    const { base, host, baseline } = provided;
    const { checks, ofBase, harmless, ...own } = await chooseChecks(session, provided, head, changes);
    const replaced = ofBase.filter((check) => !checks.includes(check));
    const environment = { ...base.environment, checks: checks.length > 0 ? checks : base.environment.checks };
    const gaps =
      environment.checks.length > 0
        ? reasonsNotToRun(environment, host)
        : [explainNoChecks(environment, base.tree.paths)];
    // A target names a test, which no application can run.
    const isAppAlone = environment.checks.length === 0 && Boolean(session.config.app) && !claim.targets?.length;
    let results = notRun(isAppAlone ? [] : gaps);
    if (gaps.length === 0) {
      const trees = session.track(mixTrees(repository, { base: baseTree, head: headTree }, changes, files));
      const unmet = listUnmet(host, environment);
      const asked = session.track(baseline());
      const hasTargets = Boolean(claim.targets?.length);
      const change = {
        base,
        head,
        trees,
        files,
        checks,
        ofBase,
        unmet,
        hasTargets,
        baseline: asked,
        askBase: baseline,
      };
      results = await observe(claim, headTree, change, provided);
      results = await tryFurtherVersions(session, provided, change, results);
    }
    results = await application.check(results, claim, provided, isAppAlone);
    session.signal.throwIfAborted();
    return buildEvidence(
      session,
      { ...facts, environment, tree: head.tree, toolchains: host, harmless, replaced },
      {
        ...results,
        findings: mergeFindings(results.findings, own.findings),
        attempts: [...results.attempts, ...own.attempts],
      },
    );
  }

  async function trial(request: TrialRequest): Promise<Trial> {
    const { base, host, provisioner, sourceAt } = await forChange();
    const source = await sourceAt(request.commit);
    if (reasonsNotToRun(base.environment, host).length > 0) return { command: '', output: '', tests: [] };
    return runTrial(session, provisioner, { base, source }, request);
  }

  async function mutate(evidence: Evidence) {
    const { provided, head } = await provideFor(evidence.changes, evidence.head.commit);
    const { base, provisioner } = provided;
    const choose = observed.get(evidence.head.tree)?.choose ?? withEveryBuild;
    return runMutations(session, provisioner, { base, head, choose }, evidence);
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

  return {
    commands: provided.commands,
    app: application.browser,
    baseline: () => session.track(baseline().then(([{ checks }]) => checks.map(({ run }) => run))),
    byProducts: (whole) =>
      despiteFaults(
        () => byProducts(whole),
        () => [],
      ),
    prepare: (checkout, commit) => session.track(session.retryingAlone(() => prepare(checkout, commit))),
    relock: (commit, changed) => session.track(session.retryingAlone(() => relock(commit, changed))),
    withServices: provided.withServices,
    format: (checkout, paths) => session.track(formatFiles(session, found.environment, checkout, paths)),
    verify: (claim) =>
      despiteFaults(
        // On a retry the base goes first, so that nothing of the change's is on the disk beside it.
        (isRetry) => (isRetry ? baseline().then(() => verify(claim)) : verify(claim)),
        (why) => verify({ ...claim, forbidden: why }),
      ),
    mutate: (evidence) =>
      despiteFaults(
        () => mutate(evidence),
        (limitation) => ({ mutants: { tried: 0, survivors: [] }, hunks: { tried: 0, survivors: [] }, limitation }),
      ),
    trial: (request) =>
      despiteFaults(
        () => trial(request),
        (why) => ({ command: '', output: why, tests: [] }),
      ),
    close: () => session.close(),
  };
}

/** A renamed file counts under both of its names. */
function changedPaths(files: { path: string; from?: string | undefined }[]): string[] {
  return [...new Set(files.flatMap(({ path, from = path }) => [path, from]))].sort();
}
