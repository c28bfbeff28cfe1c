import { expect, test } from 'vitest';
import { checkRunOutput } from '../../src/report/check-run.ts';
import { evidenceComment } from '../../src/report/evidence-comment.ts';
import { fixReviewBody, suggestionsNotice } from '../../src/report/fix-suggestions.ts';
import { pullDescription, pullNotice } from '../../src/report/pull-request.ts';
import { evidenceText, reviewText } from '../../src/report/terminal.ts';
import { headline, noneFound } from '../../src/report/wording.ts';
import { NO_REVIEW } from '../../src/review/record.ts';

const HEAD = 'a'.repeat(40);
const ran = (kind) => ({
  state: 'head',
  name: kind,
  kind,
  command: kind,
  outcome: 'passed',
  exitCode: 0,
  durationMs: 1,
});
const fixed = [{ name: 'doubles -2', check: 'test', before: 'assertion' }];

const evidenceWith = (verdict, runs = [ran('test')]) => ({
  verdict,
  reasons: [],
  base: { commit: 'b'.repeat(40), tree: 'c' },
  head: { commit: HEAD, tree: 'd' },
  changes: [],
  runs,
  tests: { fixed: verdict === 'proven' ? fixed : [], broken: [], alreadyFailing: [], flaky: [], noLongerRun: [] },
  flags: [],
  notes: [],
  criteria: [],
  notVerified: [],
  toolchains: [],
});

const proof = { tests: ['doubles 100'], command: 'npm test', output: '', passes: 'on the base' };
const blocker = { path: 'a.js', line: 1, severity: 'blocker', title: 'Capped', body: '', state: 'open', inline: true };
const READ = { ...NO_REVIEW, commit: HEAD, files: 2 };
const reviewWith = (changes = {}) => ({ ...READ, findings: [{ ...blocker, proof, ...changes }] });
const paint = (style, text) => `<${style}>${text}`;

test('a reproduced blocker leads wherever the verdict is shown, and the marker keeps the verdict', () => {
  const view = { evidence: evidenceWith('proven'), review: reviewWith(), missing: ['A blocker.'] };
  const lead = 'Blocker open: the review reproduced 1 blocker.';
  const texts = [
    evidenceComment(view),
    pullDescription({ number: 1, closes: true }, view, ''),
    pullNotice(2, view),
    suggestionsNotice(view.evidence, view.review),
    fixReviewBody({ ...view, summary: '', patch: '', complete: false }),
  ];
  for (const text of texts) {
    expect(text).toContain(lead);
    expect(text).not.toMatch(/✅|Proven/);
  }
  expect(texts[0]).toContain(`verdict=proven commit=${HEAD} -->\n## 🔴 ${lead}`);
  expect(checkRunOutput(view, 'advisory', true).title).toMatch(/^Blocker open/);
  expect(evidenceText(paint, view.evidence, view.review)).toContain(`<bold,red>${lead}`);
});

test.each([
  ['proven', 'advisory', {}, 'neutral'],
  ['passed', 'advisory', {}, 'neutral'],
  ['proven', 'strict', {}, 'failure'],
  ['failed', 'advisory', {}, 'failure'],
  ['proven', 'advisory', { proof: undefined }, 'success'],
  ['proven', 'strict', { severity: 'major' }, 'success'],
  ['proven', 'strict', { state: 'dismissed' }, 'success'],
  ['proven', 'advisory', { state: 'fixed' }, 'success'],
])('%s under %s, with a reproduced blocker changed by %o, is %s', (verdict, gate, changes, conclusion) => {
  const view = { evidence: evidenceWith(verdict), review: reviewWith(changes) };
  expect(checkRunOutput(view, gate, true).conclusion).toBe(conclusion);
});

test.each([[[]], [[ran('setup')]], [[{ ...ran('test'), outcome: 'not-run' }]]])(
  'evidence from no check says that nothing was verified: %#',
  (runs) => {
    const evidence = evidenceWith('unverified', runs);
    for (const text of [evidenceComment({ evidence }), evidenceText(paint, evidence)])
      expect(text).toMatch(/Not verified[^.]*No check ran on this change/);
  },
);

test('an empty list of what was not verified is not printed as an assurance', () => {
  expect(evidenceComment({ evidence: evidenceWith('proven') })).toMatch(
    /Not verified<\/summary>\W*Whatever the checks do not/,
  );
});

test('"nothing broke" is said only where tests ran', () => {
  expect(headline(evidenceWith('passed'))).toContain('nothing broke');
  expect(headline(evidenceWith('passed', [ran('lint')]))).toContain('no test is known to have run');
});

const unread = (owed) => ({ path: 'a.js', why: 'a reason', owed });

test.each([
  [READ, 'no findings'],
  [{ ...READ, unread: [unread(false)] }, 'no findings'],
  [{ ...READ, unread: [unread(true)] }, 'no findings in the part that was read'],
  [{ ...READ, unread: [unread(true), unread(false)] }, 'nothing was read'],
  [{ ...READ, commit: 'earlier' }, 'no findings, but this commit was not read'],
])('"no findings" reaches only as far as the reading did: %#', (review, expected) => {
  expect(noneFound('no findings', review, HEAD)).toBe(expected);
});

test('a review that read nothing does not report "no findings"', () => {
  const review = { ...READ, unread: [unread(true), unread(true)] };
  expect(reviewText(paint, review)).toContain('Review: nothing was read');
  expect(evidenceComment({ evidence: evidenceWith('passed'), review })).toContain('Review: nothing was read');
});
