import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { SetupStep } from '../../ecosystems/shared/project.ts';
import { narrowedTo, runnersIn } from '../../environment/commands.ts';
import { openCompilerCaches } from '../../environment/compiler-caches.ts';
import type { Check } from '../../environment/environment.ts';
import type { InstallSource, SetupReason } from '../../environment/install-source.ts';
import { inJob } from '../../environment/job-context.ts';
import { mayUseServices, withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { type CommandLabel, isBroken, notRun } from '../../environment/runs.ts';
import { withServices } from '../../environment/services.ts';
import type { Session } from '../../environment/session.ts';
import { withPrelude } from '../../environment/setup-commands.ts';
import type { SandboxFolders } from '../../sandbox/sandbox.ts';
import { redact } from '../../text/redact.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { instrument } from './instrument.ts';
import type { Attempt, CheckResult } from './result.ts';
import { runByInstall } from './separate-jobs.ts';

export { withPrerequisites };

const MAX_LEFT = 5000;
/** Long enough that a small suite runs whole, since listing it would save nothing. */
const SAMPLE_SECONDS = 4;

/** A check, with the test files that it alone is kept to. An `unbuilt` suite can do without the builds of set-up. */
export type PlannedCheck = Check & Pick<AttemptPlan, 'only'> & { unbuilt?: boolean };

/** What to run in one clean checkout. */
export interface AttemptPlan extends SetupReason {
  commit: string;
  /** Where the dependencies come from. */
  source: InstallSource;
  link: SetupStep[];
  checks: PlannedCheck[];
  /** Test files to keep to, where the runner allows it. */
  only?: string[] | undefined;
  /** The tests in them to keep to, where it allows that too. */
  names?: string[] | undefined;
  /** Lets a long suite run only its first tests, and list the rest. */
  sample?: boolean | undefined;
  /** Passes over the suites that cannot be kept to `only`. */
  narrowOnly?: boolean;
  /** Gives a tree to run in place of the commit's, where its text depends on the checkout. It is asked before set-up. */
  edit?(checkout: Checkout): Promise<string>;
  /** Looks into the checkout once the checks have run. */
  inspect?(checkout: Checkout): Promise<void>;
}

/** Runs the checks in a clean checkout, and those of each separate job in another. */
export function runAttempt(session: Session, provisioner: Provisioner, plan: AttemptPlan): Promise<Attempt> {
  return runByInstall(provisioner, plan, (own, part) => runInCheckout(session, own, part));
}

/** Runs checks in one of a change's states. */
export type RunInState = (
  state: 'base' | 'head' | 'guard',
  plan: Pick<AttemptPlan, 'checks' | 'only' | 'names' | 'narrowOnly' | 'repeat'>,
) => Promise<Attempt>;

/** Sets up a clean checkout and runs the checks in order. Each starts from the committed files, but for what its job's housekeeping changed. */
export async function runInCheckout(session: Session, provisioner: Provisioner, plan: AttemptPlan): Promise<Attempt> {
  const planned = plan.narrowOnly ? narrowable(plan) : plan.checks;
  if (planned.length === 0 && !plan.inspect) return { setup: [], rewrote: [], checks: [] };
  // An install needs a checkout of its own, so it comes first.
  const dependencies = await provisioner.installs.ensure(plan.source);
  const separateJob = planned.find(({ separate }) => separate)?.job;
  const compiled = await openCompilerCaches(session, plan.source.environment, dependencies, separateJob);
  const versions = await provisioner.provideVersions(planned);
  return session.inCheckout(plan.state, plan.commit, async (checkout) => {
    const edited = await plan.edit?.(checkout);
    if (edited) await checkout.restore(edited);
    const suites: PlannedCheck[] = planned.filter(({ kind }) => kind === 'test');
    const isUnbuilt = suites.length > 0 && suites.every(({ unbuilt }) => unbuilt);
    const link = plan.link.filter(({ builds }) => !(builds && isUnbuilt));
    const setup = await provisioner.provision(checkout, plan.source, plan, link);
    if (setup.some(isBroken)) {
      const checks = planned.map((check) => ({ run: notRun(commandLabel(check, plan)), log: '', rewrote: [] }));
      return { setup, rewrote: [], checks };
    }
    checkout.folders.layers.push(...compiled.layers(checkout.folders));
    // Only the first full pass over each side is asked what was rewritten.
    const isAsked = (plan.state === 'base' || plan.state === 'head') && !plan.repeat && !plan.narrowOnly;
    const committed = edited ?? plan.commit;
    let start = committed;
    const putBack = async (check: Check | undefined, next: Check | undefined) => {
      const staysInJob = check?.job !== undefined && check.job === next?.job;
      const rewrote = isAsked && !check?.keepsEdits ? await rewrittenIn(session, checkout, start) : [];
      const isDirty = rewrote.length > 0 || !isAsked || check?.keepsEdits || (!staysInJob && start !== committed);
      if (!staysInJob) start = committed;
      if (staysInJob && check.keepsEdits) {
        // A snapshot stages the edits, which would hide them from the job's own `git diff`.
        if (!next?.keepsEdits) start = await checkout.ignoreUntracked().then(() => checkout.snapshot());
      } else if (next && isDirty) await checkout.restore(start);
      return rewrote;
    };
    const rewrote = plan.link.length > 0 ? await putBack(undefined, planned[0]) : [];
    const checks: CheckResult[] = [];
    for (const [index, check] of planned.entries()) {
      const own = versions.get(check);
      const folders = own ? provisioner.withToolchains(checkout.folders, own) : checkout.folders;
      const services = mayUseServices(check)
        ? provisioner.available(check.services ?? plan.source.environment.services)
        : [];
      const result = await runCheck(session, folders, { ...check, services }, plan);
      await session.announce(result);
      const left = isAsked ? (await checkout.ignoreUntracked()).slice(0, MAX_LEFT) : undefined;
      checks.push({ ...result, left, rewrote: await putBack(check, planned[index + 1]) });
    }
    await plan.inspect?.(checkout);
    if (isAsked && plan.state === 'base' && plan.trust.merged && !plan.only) await compiled.keep(checkout.folders);
    return { setup, rewrote, checks };
  });
}

async function rewrittenIn({ repository }: Session, checkout: Checkout, start: string): Promise<string[]> {
  await checkout.ignoreUntracked();
  const changes = await repository.changes(start, await checkout.snapshot());
  return changes.map(({ path }) => path);
}

function narrowable({ checks, only }: AttemptPlan): Check[] {
  const names = checks.flatMap((check) => (check.kind === 'test' && narrowedTo({ ...check, only }) ? check.name : []));
  return withPrerequisites(checks, names);
}

async function runCheck(session: Session, folders: SandboxFolders, check: PlannedCheck, plan: AttemptPlan) {
  const execute = (script: string) => {
    const { services = [] } = check;
    const hostNames = services.flatMap(({ hostNames }) => hostNames ?? []);
    const served = withServices(services, withPrelude(check, script));
    const command = {
      folders,
      script: check.job ? inJob(check.job, served) : served,
      timeoutMs: check.timeoutMs,
      hostNames,
    };
    return session.execute(commandLabel(check, plan), command);
  };
  if (check.kind !== 'test' && !(plan.state === 'base' && !plan.repeat && mayHideTests(check))) {
    const { run, log } = await execute(check.command);
    return { run, log };
  }

  const suite = await instrumented(session, folders, check, plan);
  const { run, log } = await execute(suite.script);
  const { report, problem } = await suite.collect(log);
  if (check.kind !== 'test')
    return { run, log, ranTests: report?.tests.some(({ status }) => status === 'passed' || status === 'failed') };
  for (const failure of [...(report?.tests ?? []), ...(report?.loadFailures ?? [])]) {
    if (failure.message) failure.message = redact(failure.message, [...session.secrets]);
  }
  if (!report) return { run, log, ...(problem && { problem }) };
  const count = (wanted: string) => report.tests.filter(({ status }) => status === wanted).length;
  const tests = {
    passed: count('passed'),
    failed: count('failed'),
    skipped: count('skipped'),
    ...(count('listed') > 0 && { listed: count('listed') }),
  };
  return { run: { ...run, tests }, log, report };
}

/** Whether a workflow's step is a script of unknown purpose, such as `./ci.sh` or `gulp coverage`. */
const mayHideTests = ({ job, kind, housekeeping, command }: Check): boolean =>
  job !== undefined && kind === 'other' && !housekeeping && runnersIn(command).named.length === 0;

async function instrumented(session: Session, folders: SandboxFolders, check: PlannedCheck, plan: AttemptPlan) {
  const { only = plan.only } = check;
  const inside = session.executionHost.sandbox.inside(folders);
  const scratch = await mkdtemp(join(folders.home, '.report-'));
  return instrument({
    command: check.command,
    cwd: check.cwd,
    ...(check.report && { report: check.report }),
    ...(only && { only, names: plan.names }),
    ...(plan.sample && { sampleSeconds: SAMPLE_SECONDS }),
    root: { host: folders.dir, inside: inside.dir },
    scratch: { host: scratch, inside: join(inside.home, basename(scratch)) },
  });
}

function commandLabel({ name, kind, command }: Check, { state, repeat }: AttemptPlan): CommandLabel {
  return { state, name, kind, command, ...(repeat && { repeat }) };
}
