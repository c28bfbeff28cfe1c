import { judge } from '../../../src/verify/judge/judge.ts';
import { decideVerdict } from '../../../src/verify/judge/verdict.ts';

export const FILE = 'a.test.js';
export const changed = (path, before, after, more = {}) => ({
  status: 'modified',
  type: 'text',
  path,
  before,
  after,
  ...more,
});
export const pass = (name) => ({ name, file: FILE, status: 'passed' });
export const fail = (name, message, more = {}) => ({ name, file: FILE, status: 'failed', message, ...more });

const attempt = (check) => ({ setup: [], rewrote: [], checks: [{ log: '', rewrote: [], ...check }] });
const run = (kind, exitCode) => ({ name: 'it', kind, exitCode, outcome: exitCode === 0 ? 'passed' : 'failed' });

/** An attempt in which the check reports these tests. */
export const suite = (...tests) =>
  attempt({
    run: run('test', Number(tests.some(({ status }) => status === 'failed'))),
    report: { tests, loadFailures: [], complete: true },
  });

/** An attempt in which the check only prints and exits. */
export const printed = (log, exitCode = 1, kind = 'lint') => attempt({ run: run(kind, exitCode), log });

/** Judges a change by one check. A state is an attempt, or an attempt and its repeat. */
export function judged({ base, head, before = undefined, check = {}, files = [], ...rest }) {
  const [onBase, onHead] = [[base].flat(), [head].flat()];
  const findings = judge({
    checks: [{ name: 'it', kind: onHead[0].checks[0]?.run.kind ?? 'test', cwd: '', command: 'it', ...check }],
    files,
    base: onBase,
    head: onHead,
    before: before && [before, before],
    ...rest,
  });
  return { ...findings, ...decideVerdict(findings) };
}
