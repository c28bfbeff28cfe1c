import { afterEach, expect, test, vi } from 'vitest';
import { Throttle } from '../../src/github/throttle.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }));
afterEach(() => vi.useRealTimers());

const COMMENT = { method: 'POST', url: '/repos/{owner}/{repo}/issues/{issue_number}/comments' };
const EDIT = { method: 'PATCH', url: '/repos/{owner}/{repo}/issues/comments/{comment_id}' };
const READ = { method: 'GET', url: '/repos/{owner}/{repo}/pulls' };
const graphql = (query) => ({ method: 'POST', url: '/graphql', query });

/** When each call is sent, on a made-up clock, if all are asked for at once and each takes 100 ms. */
async function sentAt(pace, calls) {
  vi.useFakeTimers();
  const send = () => new Promise((resolve) => setTimeout(resolve, 100, performance.now()));
  const sent = Promise.all(calls.map((call) => pace.send(call, send)));
  await vi.runAllTimersAsync();
  return sent;
}

test.each([
  ['writes go a second apart', [EDIT, EDIT, graphql('mutation { a }')], [0, 1000, 2000]],
  ['those that notify, three', [COMMENT, COMMENT], [0, 3000]],
  ['reads wait for no write', [EDIT, EDIT, READ, graphql('query { a }')], [0, 1000, 0, 0]],
  ['ten are under way at most', Array(11).fill(READ), [...Array(10).fill(0), 100]],
])('%s', async (_, calls, times) => {
  expect(await sentAt(new Throttle(true), calls)).toEqual(times);
});

test('spacing can be turned off', async () => {
  expect(await sentAt(new Throttle(false), [COMMENT, COMMENT, EDIT])).toEqual([0, 0, 0]);
});
