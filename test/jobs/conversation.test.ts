import { expect, test } from 'vitest';
import { touchesLines } from '../../src/jobs/conversation/changed-lines.ts';
import { chooseRoute } from '../../src/jobs/conversation/routes.ts';
import { readIntent } from '../../src/policy/intent.ts';
import { outcomeNotice } from '../../src/report/conversation-notices.ts';

test.each([
  ['@patchproof please rename `n` to `value`.', 'request'],
  ['/agent Could you also add a test for zero?', 'request'],
  ['Why the loop? Use `map` instead.', 'request'],
  ["nit: don't throw here", 'request'],
  ['```suggestion\nreturn n + n;\n```', 'request'],
  ['@patchproof why did you remove `Math.abs`?', 'question'],
  ['/agent explain the second test', 'question'],
  ['Can you explain this', 'question'],
  ['> Remove it.\n\nWhy?', 'question'],
  ['这是为什么？', 'question'],
  ['Looks good, go ahead', 'courtesy'],
  ['Thanks a lot! :tada:', 'courtesy'],
  ['👍', 'courtesy'],
  ['`mailto:` must keep working', 'statement'],
  ['Looks good, but zero is still wrong', 'statement'],
  ['This should be `a ? b : c`', 'statement'],
  ['Yes please', 'statement'],
  ['这里要加注释', 'statement'],
])('%j is a %s', (text, intent) => {
  expect(readIntent(text)).toBe(intent);
});

const own = { place: 'own-pull' };
const other = { place: 'other-pull' };

test.each([
  [{}, 'none'],
  [{ to: 'app' }, 'answer'],
  [{ to: 'app', intent: 'request' }, 'answer'],
  [{ working: true }, 'work'],
  [{ working: true, intent: 'courtesy' }, 'none'],
  [{ working: true, to: 'app' }, 'work'],
  [{ working: true, to: 'app', intent: 'question' }, 'answer'],
  [{ waiting: 'question', intent: 'courtesy' }, 'work'],
  [{ waiting: 'question', to: 'app', intent: 'question' }, 'answer'],
  [{ waiting: 'plan', intent: 'courtesy' }, 'point-to-approve'],
  [{ waiting: 'plan', working: true }, 'work'],
  [{ waiting: 'plan', working: true, intent: 'courtesy' }, 'point-to-approve'],
  [{ ...own, intent: 'request' }, 'point-to-mention'],
  [{ ...own, intent: 'request', to: 'app' }, 'work'],
  [{ ...own, intent: 'request', to: 'app', open: false }, 'answer'],
  [{ ...own, thread: 'other' }, 'work'],
  [{ ...own, thread: 'other', intent: 'question' }, 'answer'],
  [{ ...own, thread: 'other', intent: 'courtesy' }, 'none'],
  [{ ...own, thread: 'other', to: 'person' }, 'none'],
  [{ ...own, thread: 'finding' }, 'answer'],
  [{ ...own, thread: 'finding', intent: 'request' }, 'work'],
  [{ ...other, thread: 'finding', intent: 'request' }, 'answer'],
  [{ ...other, thread: 'other', intent: 'request' }, 'none'],
  [{ ...other, thread: 'other', intent: 'request', to: 'app' }, 'answer'],
])('a comment with %j goes to: %s', (facts, route) => {
  const plain = { intent: 'statement', to: 'anyone', place: 'issue', open: true, working: false };
  expect(chooseRoute({ ...plain, ...facts })).toBe(route);
});

test.each([
  ['@@ -5 +5 @@', true],
  ['@@ -2,3 +1,0 @@', true],
  ['@@ -3,0 +4 @@', true],
  ['@@ -6,0 +7 @@', true],
  ['@@ -2,2 +2 @@', false],
  ['@@ -7 +7 @@', false],
  ['@@ -2,0 +3 @@', false],
])('the hunk %s touches lines 4 to 6: %s', (hunk, expected) => {
  expect(touchesLines(`${hunk}\n+text`, 4, 6)).toBe(expected);
});

test.each([
  [{ touched: 'lines' }, 'Done in abc1234.'],
  [{ touched: 'nothing' }, 'The new commit, abc1234, does not change this file.\n\nAll of it.'],
  [
    { touched: 'file', said: { done: true, reply: 'Above.' } },
    'Done in abc1234, which changes this file, but not these lines.\n\nAbove.',
  ],
  [{ touched: 'lines', said: { done: false, reply: 'It is needed.' } }, 'Not done.\n\nIt is needed.'],
  [{ commit: undefined, said: { done: true, reply: 'Renamed.' } }, 'No change was made.\n\nRenamed.'],
])('the reply to a request with %j', (outcome, text) => {
  expect(outcomeNotice({ commit: 'abc1234', summary: 'All of it.', isReady: true, ...outcome })).toBe(text);
});
