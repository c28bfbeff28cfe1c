import { expect, test } from 'vitest';
import { reportsNothing, reviewBody } from '../../src/report/review-comments.ts';
import { NO_REVIEW } from '../../src/review/record.ts';

const HEAD = 'a'.repeat(40);
const READ = { ...NO_REVIEW, commit: HEAD, files: 2, summary: 'Doubles a number.' };
const found = { id: 'f1', inline: true, state: 'open' };

test.each([
  ['nothing', READ, [], true],
  ['nothing new', { ...READ, findings: [found] }, [], true],
  ['a finding', { ...READ, findings: [found] }, [found], false],
  ['nothing in a part', { ...READ, unread: [{ path: 'a.js', why: 'too large', owed: true }] }, [], false],
  ['a finding, whatever its summary says', { ...READ, summary: '**No findings** at all' }, [found], false],
])('only a review with nothing to tell may be left unposted: %s', (_, review, fresh, expected) => {
  expect(reportsNothing(reviewBody(review, fresh, HEAD))).toBe(expected);
});
