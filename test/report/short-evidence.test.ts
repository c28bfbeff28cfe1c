import { expect, test } from 'vitest';
import { checkRunOutput } from '../../src/report/check-run.ts';
import { evidenceComment } from '../../src/report/evidence-comment.ts';
import { evidenceText } from '../../src/report/terminal.ts';
import { evidenceWith, examined, MUTATIONS, UNRUN } from './evidence.ts';

const evidence = evidenceWith('passed', {
  unproven: ['no test runs `half` in a.js.'],
  coverage: UNRUN,
  mutations: MUTATIONS,
  examination: examined('passed'),
  merged: { base: 'e'.repeat(40), tree: 'f'.repeat(40) },
  notVerified: ['The step "Deploy" needs a secret.'],
  notes: [{ kind: 'note', message: 'A note.' }],
});

test('only the verdict, four lines and the footer are in view', () => {
  const inView = evidenceComment({ evidence, summary: 'Mine.' }).replace(/<details>[\s\S]*?<\/details>/g, '');
  expect(inView.split('\n').filter(Boolean).slice(1)).toEqual([
    '## ☑️ Passed: 1 test fails without this change and passes with it, but no test runs 1 changed function',
    '- No test runs `half` in a.js.',
    '- From fail to pass: `doubles -2`.',
    '- The tests ran 6 of 9 changed lines (66%). They noticed 3 of 4 mutants and 1 of 2 removed hunks.',
    '- An examiner that never saw the change wrote 1 test that goes from fail to pass: `doubles -7`.',
    '---',
    expect.stringContaining('checked as merged with eeeeeeeeeeee, tree ffffffffffff'),
  ]);
});

test('the terminal ends with the same lines', () => {
  const end = evidenceText((_, text) => text, evidence)
    .split('\n\n')
    .at(-1);
  expect(end).toMatch(/^Passed: .*\n {2}No test runs.*\n {2}From fail.*\n {2}The tests ran 6 of 9.*\n {2}An examiner/);
});

test('a trial without the build is shown as one, in line with the other commands, and not as a failure', () => {
  const [head] = evidence.runs;
  const trial = { ...head, name: 'test (without the build)', repeat: true, outcome: 'failed', exitCode: 1 };
  const flagged = evidenceWith('flagged', { runs: [head, { ...trial, logTail: 'No such file: dist/a.js' }] });
  const text = evidenceText((_, plain) => plain, flagged);
  expect(text).toContain('  ✓ head                     test  exit 0');
  expect(text).toContain('  ✗ head (without the build) test  exit 1');
  for (const shown of [text, evidenceComment({ evidence: flagged })]) expect(shown).not.toContain('dist/a.js');
});

test('the check run marks code that did not run, as far as GitHub takes marks', () => {
  const marks = (coverage) => checkRunOutput({ evidence: { ...evidence, coverage } }, 'advisory', true).annotations;
  expect(marks(UNRUN)).toEqual([
    { path: 'a.js', start: 10, end: 13, level: 'warning', message: 'No test calls `half`.' },
    { path: 'a.js', start: 3, end: 3, level: 'notice', message: 'No test runs this line.' },
  ]);
  const unrun = Array.from({ length: 80 }, (_, line) => ({ path: 'b.js', start: line + 1, end: line + 1 }));
  expect(marks({ ...UNRUN, unrun })).toHaveLength(50);
});
