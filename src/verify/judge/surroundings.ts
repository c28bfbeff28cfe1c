import type { ChangedFile } from '../../policy/changed-file.ts';
import { isLockfile } from '../../policy/generated.ts';
import { isBroken } from '../setup/setup-run.ts';
import type { Attempt } from '../states/result.ts';
import { roleOf } from '../tampering/roles.ts';
import { type Comparison, type Findings, gather, some } from './findings.ts';
import { casesOf } from './outcome.ts';

const PROSE = /\.(md|mdx|rst|adoc|txt)$/i;

export function judgeSetup(base: Attempt, head: Attempt): Partial<Findings> {
  const [onBase, onHead] = [base, head].map(({ setup }) => setup.find(isBroken));
  const blocked = [...new Set([...base.setup, ...head.setup].flatMap(({ hosts }) => hosts.blocked))];
  const hosts = blocked.length > 0 ? [`Set-up was not allowed to reach ${blocked.join(', ')}.`] : [];
  if (!onHead) {
    const nothingToCompare = onBase ? ['Set-up breaks on the base, so no result could be compared with it.'] : [];
    return { notVerified: [...nothingToCompare, ...head.setup.flatMap(({ caveat }) => caveat ?? []), ...hosts] };
  }
  const what = `Set-up (${onHead.run.command}) ${onHead.run.outcome === 'timed-out' ? 'times out' : 'breaks'}`;
  return onBase
    ? { gaps: [`${what} on both sides.`, ...hosts] }
    : { failures: [`${what} on head, and does not on the base.`, ...hosts] };
}

/**
 * Commands that changed tracked files. A build that does so on head alone shows that what is committed is stale, and a
 * suite that does may have passed on files other than the committed ones.
 */
export function judgeRewrites(base: Attempt, head: Attempt): Findings {
  const stepsOf = ({ rewrote, checks }: Attempt) => [
    { name: 'setup', kind: 'setup', rewrote },
    ...checks.map(({ run, rewrote }) => ({ ...run, rewrote })),
  ];
  const usual = new Set(stepsOf(base).flatMap(({ rewrote }) => rewrote));
  return gather(
    ...stepsOf(head).map(({ name, kind, rewrote }) => {
      const paths = rewrote.filter((path) => !isLockfile(path) && !PROSE.test(path));
      const what = `The command "${name}" rewrote tracked files`;
      const unusual = kind === 'lint' || kind === 'format' ? [] : paths.filter((path) => !usual.has(path));
      if (unusual[0]) {
        const message = `${what} on head that it leaves alone on the base: ${some(unusual)}.`;
        return { flags: [{ kind: 'tracked-files-rewritten', message, path: unusual[0] }] };
      }
      return { notVerified: paths[0] ? [`${what} (${some(paths)}); later checks ran on the committed versions.`] : [] };
    }),
  );
}

export function judgeDropped(checks: Comparison['checks']): Partial<Findings> {
  const flags = [...Map.groupBy(checks, ({ cwd }) => cwd)].map(([path, gone]) => ({
    kind: 'check-no-longer-run',
    message: `This folder is gone, so these checks of the base did not run: ${some(gone.map(({ name }) => `"${name}"`))}.`,
    path,
  }));
  return { flags };
}

/** Committed files in node_modules come before the installed ones, the test runner included. */
export function judgeShadowing(files: ChangedFile[]): Partial<Findings> {
  const shadow = files.find(
    ({ path, status }) => status !== 'deleted' && /(^|\/)node_modules(\/|$)/.test(path) && roleOf(path) === 'source',
  );
  const message = 'The change commits files among the installed packages, which the checks then run.';
  return { flags: shadow ? [{ kind: 'dependencies-overridden', message, path: shadow.path }] : [] };
}

/** Changed test files from which no check reported a test. */
export function judgeUnrun({ files, head }: Comparison): Partial<Findings> {
  const cases = casesOf(head);
  const ran = new Set(
    [...cases, ...[...head.values()].flatMap(({ loadFailures }) => loadFailures)].map(({ file }) => file),
  );
  const unrun = files
    .filter(({ path, status }) => status !== 'deleted' && roleOf(path) === 'test' && !ran.has(path))
    .map(({ path }) => path)
    // The runners of other languages do not name files.
    .filter((path) => /\.([cm]?[jt]sx?|py)$/.test(path) && cases.length > 0 && !ran.has(undefined));
  return { notVerified: unrun.length > 0 ? [`No check reported a test from ${some(unrun)}.`] : [] };
}
