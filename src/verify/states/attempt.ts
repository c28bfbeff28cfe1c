import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Checkout } from '../../workspace/checkout.ts';
import type { SetupStep } from '../detect/ecosystem.ts';
import type { Check } from '../detect/recipe.ts';
import type { State } from '../evidence.ts';
import { instrument } from '../runners/instrument.ts';
import { type Label, notRun, type Session } from '../session.ts';
import type { Trust } from '../setup/network.ts';
import { isBroken, type Provisioner, type Source, scriptOf } from '../setup/provisioner.ts';
import { withServices } from '../setup/services.ts';
import type { Attempt, CheckResult } from './result.ts';

export interface Plan {
  state: State;
  commit: string;
  /** Where the dependencies come from. */
  source: Source;
  trust: Trust;
  link: SetupStep[];
  checks: Check[];
  /** Test files to keep to, where the runner allows it. */
  only?: string[] | undefined;
  /** Passes over the suites that cannot be kept to `only`. */
  narrowOnly?: boolean;
  repeat?: boolean;
}

/** Sets up a clean checkout and runs the checks in order. Each starts from the committed files. */
export function runAttempt(session: Session, provisioner: Provisioner, plan: Plan): Promise<Attempt> {
  return session.inCheckout(plan.commit, async (checkout) => {
    const setup = await provisioner.provision(checkout, plan.source, plan.state, plan.trust, plan.link);
    if (setup.some(isBroken)) {
      const checks = plan.checks.map((check) => ({ run: notRun(labelOf(check, plan)), log: '', rewrote: [] }));
      return { setup, rewrote: [], checks };
    }
    const tree = await session.repository.treeOf(plan.commit);
    const putBack = async () => {
      await checkout.ignoreUntracked();
      const now = await checkout.snapshot();
      if (now === tree) return [];
      await checkout.restore(tree);
      return (await session.repository.changes(tree, now)).map(({ path }) => path);
    };
    const rewrote = plan.link.length > 0 ? await putBack() : [];
    const checks: CheckResult[] = [];
    for (const check of plan.checks) {
      const result = await runCheck(session, checkout, check, plan);
      if (!result) continue;
      await session.announce(result);
      checks.push({ ...result, rewrote: await putBack() });
    }
    return { setup, rewrote, checks };
  });
}

/** The named checks, with the builds and housekeeping that come before them. */
export function leadingTo(checks: Check[], names: string[]): Check[] {
  const last = checks.findLastIndex(({ name }) => names.includes(name));
  return checks
    .slice(0, last + 1)
    .filter(({ name, kind }) => names.includes(name) || kind === 'build' || kind === 'other');
}

async function runCheck(session: Session, { place }: Checkout, check: Check, plan: Plan) {
  const execute = (script: string, env: Record<string, string> = {}) => {
    const services = check.kind === 'test' || check.kind === 'other' ? session.config.services : [];
    const command = { place, env, script: withServices(services, scriptOf(check, script)), timeoutMs: check.timeoutMs };
    return session.execute(labelOf(check, plan), command);
  };
  if (check.kind !== 'test') {
    const { run, log } = await execute(check.command);
    return { run, log };
  }

  const inside = session.bench.sandbox.inside(place);
  const scratch = await mkdtemp(join(place.home, '.report-'));
  const only = plan.only?.filter((path) => check.cwd === '' || path.startsWith(`${check.cwd}/`));
  const instrumented = await instrument({
    command: check.command,
    cwd: check.cwd,
    ...(check.report && { report: check.report }),
    ...(only?.length && { only }),
    root: { host: place.dir, inside: inside.dir },
    scratch: { host: scratch, inside: join(inside.home, basename(scratch)) },
  });
  if (plan.narrowOnly && !instrumented.narrowed) return undefined;
  const { run, log } = await execute(instrumented.script, instrumented.env);
  const { report, problem } = await instrumented.collect(log);
  if (!report) return { run, log, ...(problem && { problem }) };
  const count = (wanted: string) => report.tests.filter(({ status }) => status === wanted).length;
  const tests = { passed: count('passed'), failed: count('failed'), skipped: count('skipped') };
  return { run: { ...run, tests }, log, report };
}

function labelOf({ name, kind, command }: Check, { state, repeat }: Plan): Label {
  return { state, name, kind, command, ...(repeat && { repeat }) };
}
