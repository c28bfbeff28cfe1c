import { expect, test } from 'vitest';
import { NOTHING_SPENT } from '../../../src/agent/budget.ts';
import { compare } from '../../../src/eval/report/compare.ts';
import { computeFigures } from '../../../src/eval/report/figures.ts';
import { comparisonPage, reportPage } from '../../../src/eval/report/page.ts';
import { mcNemarPValue, summarise, wilsonRate } from '../../../src/eval/report/statistics.ts';
import { figuresText } from '../../../src/eval/report/wording.ts';
import { toEffort } from '../../../src/eval/results.ts';

const none = { total: 1, failing: [] };

function attempt(id, solved, verdict, more = {}) {
  const change = verdict && {
    verdict,
    ready: verdict === 'proven',
    failToPass: none,
    passToPass: none,
    filesBeyond: [],
    patch: '',
  };
  return {
    id,
    title: id,
    digest: id,
    ...toEffort({ ...NOTHING_SPENT, usd: 1, input: 25, cacheRead: 75 }, 1000),
    solved,
    change,
    ...more,
  };
}

const report = (name, results, kind = 'run') => ({
  version: 1,
  kind,
  name,
  models: ['scripted'],
  tasks: results.length,
  results,
  unusable: [],
});

test.each([
  [0, 10, 0, 0.2775],
  [10, 10, 0.7225, 1],
  [5, 10, 0.2366, 0.7634],
  [81, 263, 0.2553, 0.3662],
])("Wilson's interval for %i of %i", (count, of, low, high) => {
  expect(wilsonRate(count, of)).toMatchObject({ low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) });
});

test('an uneven split is as likely as tossing coins makes it', () => {
  expect(mcNemarPValue(0, 0)).toBe(1);
  expect(mcNemarPValue(6, 0)).toBeCloseTo(2 / 64);
  expect(mcNemarPValue(2, 8)).toBeCloseTo((2 * (1 + 10 + 45)) / 1024);
  expect(mcNemarPValue(1000, 1000)).toBe(1);
  expect(summarise([10, 1, 2, 3])).toEqual({ total: 16, mean: 4, median: 2.5, max: 10 });
});

test('a false "done" is counted among proven changes, and a rate of nothing is no rate', () => {
  const results = [
    attempt('a', true, 'proven'),
    attempt('b', false, 'proven'),
    attempt('c', false, 'failed'),
    attempt('d', false),
  ];
  expect(computeFigures(report('one', results))).toMatchObject({
    solved: { count: 1, of: 4 },
    falseDone: { count: 1, of: 2 },
    usd: { total: 4 },
    cacheHits: 0.75,
  });
  expect(computeFigures(report('one', results.slice(2))).falseDone.rate).toBeNull();
});

test('two results are compared only on the tasks that both finished in the same version', () => {
  const first = report(
    'first',
    ['a', 'b', 'c', 'd'].map((id) => attempt(id, id !== 'b', 'proven')),
  );
  const second = report(
    'second',
    ['a', 'b', 'c'].map((id) => attempt(id, id === 'b', 'proven', id === 'c' && { digest: 'reworded' })),
  );
  const comparison = compare(first, second);
  expect(comparison).toMatchObject({ onlyFirst: ['a'], onlySecond: ['b'], pValue: 1 });
  expect(comparison.sides.map(({ results }) => results.length)).toEqual([2, 2]);
  expect(comparisonPage(comparison)).toContain('Chance could explain that');
  expect(() => compare(first, report('other', [attempt('z', true)]))).toThrow('no task in common');
  expect(() => compare(first, { ...second, kind: 'review' })).toThrow('`eval review`');
});

test('a review that stopped early is neither a miss nor clean, alone or in a comparison', () => {
  const found = { findings: [{ path: 'a.js', line: 1, severity: 'major', title: 'Wrong', onTarget: true }] };
  const stopped = { findings: [], reason: 'The change was not reviewed.' };
  const reviews = (id, reverted, untouched) => {
    const { solved, change, ...rest } = attempt(id);
    return { ...rest, reverted, untouched };
  };
  const poor = report('poor', [reviews('a', found, found), reviews('b', stopped, stopped)], 'review');
  expect(computeFigures(poor)).toMatchObject({
    recall: { count: 1, of: 1 },
    untouchedWithFindings: { count: 1, of: 1 },
  });
  expect(figuresText(poor)).toContain('Left out: 2 reviews that stopped early.');
  expect(reportPage(poor)).not.toContain('Missed');

  const rich = report('rich', [reviews('a', found, found), reviews('b', found, found)], 'review');
  expect(compare(rich, poor)).toMatchObject({ onlyFirst: [], sides: [{ results: [{ id: 'a' }] }, {}] });
});

test('a page shows markup from a task as text, and needs no results', () => {
  const markup = '<script>alert(1)</script>';
  const page = reportPage(report(markup, [attempt(markup, false, undefined, { reason: markup })]));
  expect(page).toContain('alert(1)');
  expect(page).not.toContain('<script');
  expect(reportPage({ ...report('empty', []), tasks: 3 })).toContain('Only 0 of 3 tasks');
  expect(reportPage(report('free', [attempt('a', true, 'proven', { usd: 0 })]))).not.toContain('NaN');
});
