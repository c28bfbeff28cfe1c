import { isTestCommand } from '../../environment/commands.ts';
import { type Check, detectEnvironment } from '../../environment/environment.ts';
import { type InstallSource, keepsFolder, linkSteps } from '../../environment/install-source.ts';
import { withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import type { Session } from '../../environment/session.ts';
import { mentionsFullDisk } from '../../sandbox/limits/disk.ts';
import type { Trial, TrialRequest } from '../verifier-contract.ts';
import { runAttempt } from './attempt.ts';
import type { Attempt } from './result.ts';

/** Anything that would let a command do more than start one test runner. */
const SHELL_SYNTAX = /[;|&$`<>()\n]/;

/**
 * Runs some test files with the repository's own suites. Only if none of those reaches the files is the caller's
 * command used, and only if it is a plain call of a test runner.
 */
export async function runTrial(
  session: Session,
  provisioner: Provisioner,
  { base, source }: { base: InstallSource; source: InstallSource },
  { tree, only, command }: TrialRequest,
): Promise<Trial> {
  const commit = await session.repository.scratchCommit(tree, source.commit);
  const { state, trust } = source;
  // As a repeat, since nobody asks what a trial rewrote.
  const plan = { state, trust, commit, source, only, link: linkSteps(base, source), repeat: true };
  const run = async (checks: Check[]) => toTrial(await runAttempt(session, provisioner, { ...plan, checks }), only);

  const own = base.environment.checks.filter((check) => keepsFolder(check, base, source));
  const suites = own.filter(({ kind }) => kind === 'test').map(({ name }) => name);
  const first = await run(withPrerequisites(own, suites));
  const mayHaveRun = first.tests.some(({ file }) => !file || only.some((path) => `${path}/`.startsWith(`${file}/`)));
  if (mayHaveRun || SHELL_SYNTAX.test(command) || !isTestCommand(command)) return first;
  const asked = { name: 'repro', run: command, kind: 'test', required: false } as const;
  const { checks } = detectEnvironment(base.tree, { ...session.config, checks: [asked] });
  return run([...own.filter(({ kind }) => kind === 'build'), ...checks.filter(({ kind }) => kind === 'test')]);
}

function toTrial({ checks }: Attempt, only: string[]): Trial {
  const suites = checks.filter(({ run }) => run.kind === 'test');
  const failing = suites.filter(({ run }) => run.outcome !== 'passed');
  const reaches = ({ report }: (typeof suites)[number]) => report?.tests.some(({ file = '' }) => only.includes(file));
  const shown = failing.find(reaches) ?? suites.find(reaches) ?? failing[0] ?? suites[0];
  return {
    command: shown?.run.command ?? '',
    output: shown?.log ?? '',
    // A test that blames a full disk shows nothing about the code, whether or not the sandbox saw the disk fill.
    tests: suites
      .flatMap(({ report }) => (report?.complete ? report.tests : []))
      .filter(({ message = '' }) => !mentionsFullDisk(message)),
  };
}
