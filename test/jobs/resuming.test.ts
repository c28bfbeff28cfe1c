import { expect, test } from 'vitest';
import { asksForSameWork, savedReviewSuffices } from '../../src/jobs/resuming.ts';

const command = (name, guidance = '') => ({ kind: 'command', command: name, guidance });

test.each([
  ['a plain retry', command('retry'), true],
  ['a plain fix', command('fix'), true],
  ["the dashboard's repeat of a retry", command('retry', 'Add tests.'), true],
  ['a retry with new guidance', command('retry', 'Use a table.'), false],
  ['an approval', command('approve'), false],
  ['a label', { kind: 'label' }, false],
  ['failed CI', { kind: 'ci' }, false],
])('whether saved work is resumed by %s', (_, job, same) => {
  expect(asksForSameWork(job, 'Add tests.')).toBe(same);
});

test.each([
  ['a plain retry', {}, true],
  ["the dashboard's repeat of a push", { job: { kind: 'pull' }, read: 'new' }, true],
  ['a Re-run button', { job: command('verify'), read: 'new' }, true],
  ['new guidance', { job: command('retry', 'Look at the locking.') }, false],
  ['a request for a new review', { job: command('review') }, false],
  ["the dashboard's repeat of one", { job: { ...command('review'), repeated: true } }, true],
  ['another head', { head: 'b' }, false],
  ['another base', { baseBranch: 'release' }, false],
  ['a request for the checks alone', { read: 'nothing' }, false],
  ['leave to run what was forbidden', { forbidden: 'An outsider wrote it.' }, false],
  ['a retry of a review that stopped early', { stop: { ending: 'out-of-budget' } }, false],
])('whether a saved review answers %s', (_, changes, expected) => {
  const { job = command('retry'), head = 'a', baseBranch = 'main', read = 'all', forbidden, stop } = changes;
  const assessment = { evidence: { head: { commit: 'a' } }, round: { review: { stop } } };
  expect(savedReviewSuffices({ baseBranch: 'main', forbidden, assessment }, job, { head, baseBranch }, { read })).toBe(
    expected,
  );
});
