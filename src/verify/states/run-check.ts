import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { runnersIn } from '../../environment/commands.ts';
import type { SetupReason } from '../../environment/install-source.ts';
import { inJob } from '../../environment/job-context.ts';
import type { Check } from '../../environment/parts.ts';
import type { CommandLabel } from '../../environment/runs.ts';
import { withServices } from '../../environment/services.ts';
import type { Session } from '../../environment/session.ts';
import { withPrelude } from '../../environment/setup-commands.ts';
import type { SandboxFolders } from '../../sandbox/sandbox.ts';
import { redact } from '../../text/redact.ts';
import { instrument } from './instrument.ts';

/** Long enough that a small suite runs whole, since listing it would save nothing. */
const SAMPLE_SECONDS = 4;

/** How much of each suite to run. */
export interface Extent {
  /** Test files to keep to, where the runner allows it. */
  only?: string[] | undefined;
  /** The tests in them to keep to, where it allows that too. */
  names?: string[] | undefined;
  /** Lets a long suite run only its first tests, and list the rest. */
  sample?: boolean | undefined;
}

/** A check, with the test files that it alone is kept to. An `unbuilt` suite can do without the builds of set-up. */
export type PlannedCheck = Check & Pick<Extent, 'only'> & { unbuilt?: boolean };

type CheckPlan = Extent & Pick<SetupReason, 'state' | 'repeat'>;

/** Runs one check in a checkout that is set up, and reads a suite's result for each test. */
export async function runCheck(session: Session, folders: SandboxFolders, check: PlannedCheck, plan: CheckPlan) {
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

async function instrumented(session: Session, folders: SandboxFolders, check: PlannedCheck, plan: CheckPlan) {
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

export function commandLabel({ name, kind, command }: Check, { state, repeat }: CheckPlan): CommandLabel {
  return { state, name, kind, command, ...(repeat && { repeat }) };
}
