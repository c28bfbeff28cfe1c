import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { SetupStep } from '../../ecosystems/shared/project.ts';
import { narrowedTo } from '../../environment/commands.ts';
import type { Check } from '../../environment/environment.ts';
import type { InstallSource, SetupReason } from '../../environment/install-source.ts';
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

const MAX_LEFT = 5000;

/** What to run in one clean checkout. */
export interface AttemptPlan extends SetupReason {
  commit: string;
  /** Where the dependencies come from. */
  source: InstallSource;
  link: SetupStep[];
  checks: Check[];
  /** Test files to keep to, where the runner allows it. */
  only?: string[] | undefined;
  /** Passes over the suites that cannot be kept to `only`. */
  narrowOnly?: boolean;
  /** Gives a tree to run in place of the commit's, where its text depends on the checkout. It is asked before set-up. */
  edit?(checkout: Checkout): Promise<string>;
  /** Looks into the checkout once the checks have run. */
  inspect?(checkout: Checkout): Promise<void>;
}

/** Sets up a clean checkout and runs the checks in order. Each starts from the committed files. */
export async function runAttempt(session: Session, provisioner: Provisioner, plan: AttemptPlan): Promise<Attempt> {
  const planned = plan.narrowOnly ? narrowable(plan) : plan.checks;
  if (planned.length === 0) return { setup: [], rewrote: [], checks: [] };
  // An install needs a checkout of its own, so it comes first.
  await provisioner.installs.ensure(plan.source);
  return session.inCheckout(plan.state, plan.commit, async (checkout) => {
    const edited = await plan.edit?.(checkout);
    if (edited) await checkout.restore(edited);
    const setup = await provisioner.provision(checkout, plan.source, plan, plan.link);
    if (setup.some(isBroken)) {
      const checks = planned.map((check) => ({ run: notRun(commandLabel(check, plan)), log: '', rewrote: [] }));
      return { setup, rewrote: [], checks };
    }
    // Only the first full pass over each side is asked what was rewritten.
    const isAsked = (plan.state === 'base' || plan.state === 'head') && !plan.repeat && !plan.narrowOnly;
    const putBack = async (isLast: boolean) => {
      const rewrote = isAsked ? await rewrittenIn(session, checkout) : [];
      if (!isLast && (rewrote.length > 0 || !isAsked)) await checkout.restore(edited ?? plan.commit);
      return rewrote;
    };
    const rewrote = plan.link.length > 0 ? await putBack(false) : [];
    const checks: CheckResult[] = [];
    for (const check of planned) {
      const result = await runCheck(session, checkout, check, plan);
      await session.announce(result);
      const left = isAsked && plan.state === 'base' ? (await checkout.ignoreUntracked()).slice(0, MAX_LEFT) : undefined;
      checks.push({ ...result, left, rewrote: await putBack(check === planned.at(-1)) });
    }
    await plan.inspect?.(checkout);
    return { setup, rewrote, checks };
  });
}

async function rewrittenIn({ repository }: Session, checkout: Checkout): Promise<string[]> {
  await checkout.ignoreUntracked();
  const changes = await repository.changes(checkout.commit, await checkout.snapshot());
  return changes.map(({ path }) => path);
}

function narrowable({ checks, only }: AttemptPlan): Check[] {
  const names = checks.flatMap((check) => (check.kind === 'test' && narrowedTo({ ...check, only }) ? check.name : []));
  return withPrerequisites(checks, names);
}

/** The named checks, with the builds and housekeeping that come before them. */
export function withPrerequisites(checks: Check[], names: string[]): Check[] {
  const last = checks.findLastIndex(({ name }) => names.includes(name));
  return checks
    .slice(0, last + 1)
    .filter(({ name, kind }) => names.includes(name) || kind === 'build' || kind === 'other');
}

async function runCheck(session: Session, { folders }: Checkout, check: Check, plan: AttemptPlan) {
  const execute = (script: string) => {
    const services = check.kind === 'test' || check.kind === 'other' ? session.config.services : [];
    const command = { folders, script: withServices(services, withPrelude(check, script)), timeoutMs: check.timeoutMs };
    return session.execute(commandLabel(check, plan), command);
  };
  if (check.kind !== 'test') {
    const { run, log } = await execute(check.command);
    return { run, log };
  }

  const suite = await instrumented(session, folders, check, plan);
  const { run, log } = await execute(suite.script);
  const { report, problem } = await suite.collect(log);
  for (const failure of [...(report?.tests ?? []), ...(report?.loadFailures ?? [])]) {
    if (failure.message) failure.message = redact(failure.message, [...session.secrets]);
  }
  if (!report) return { run, log, ...(problem && { problem }) };
  const count = (wanted: string) => report.tests.filter(({ status }) => status === wanted).length;
  const tests = { passed: count('passed'), failed: count('failed'), skipped: count('skipped') };
  return { run: { ...run, tests }, log, report };
}

async function instrumented(session: Session, folders: SandboxFolders, check: Check, { only }: AttemptPlan) {
  const inside = session.executionHost.sandbox.inside(folders);
  const scratch = await mkdtemp(join(folders.home, '.report-'));
  return instrument({
    command: check.command,
    cwd: check.cwd,
    ...(check.report && { report: check.report }),
    ...(only && { only }),
    root: { host: folders.dir, inside: inside.dir },
    scratch: { host: scratch, inside: join(inside.home, basename(scratch)) },
  });
}

function commandLabel({ name, kind, command }: Check, { state, repeat }: AttemptPlan): CommandLabel {
  return { state, name, kind, command, ...(repeat && { repeat }) };
}
