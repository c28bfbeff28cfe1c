import type { SetupStep } from '../../ecosystems/shared/project.ts';
import { narrowedTo } from '../../environment/commands.ts';
import { openCompilerCaches } from '../../environment/compiler-caches.ts';
import type { Check } from '../../environment/environment.ts';
import type { InstallSource, SetupReason } from '../../environment/install-source.ts';
import { mayUseServices, withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { isBroken, notRun } from '../../environment/runs.ts';
import type { Session } from '../../environment/session.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import type { Attempt, CheckResult } from './result.ts';
import { commandLabel, type Extent, type PlannedCheck, runCheck } from './run-check.ts';
import { runByInstall } from './separate-jobs.ts';

const MAX_LEFT = 5000;

/** What to run in one clean checkout. */
export interface AttemptPlan extends SetupReason, Extent {
  commit: string;
  /** Where the dependencies come from. */
  source: InstallSource;
  link: SetupStep[];
  checks: PlannedCheck[];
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
