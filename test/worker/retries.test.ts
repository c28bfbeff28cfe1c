import { expect, test } from 'vitest';
import { RetryLater } from '../../src/agent/errors.ts';
import { RateLimited } from '../../src/github/rate-limits.ts';
import { findOutage, Outage } from '../../src/jobs/errors.ts';
import { inMs } from '../../src/store/schema.ts';
import { decideWait, localFault } from '../../src/worker/retries.ts';
import { Worker } from '../../src/worker/worker.ts';
import { tempDir } from '../support/git-repo.ts';
import { jobIn, openTestStore } from '../support/stores.ts';

const ERRORS = {
  cap: new RetryLater('The cap is reached.', 'Raise it.', 60_000),
  limit: new RateLimited(60_000),
  outage: new Outage('502'),
};
const since = inMs(-7 * 3_600_000);

test.each([
  // What a run has waited for over seven hours; what it meets next; its wait.
  ['other', 'outage', { ms: 5000, since: undefined }],
  ['other', 'limit', { ms: 60_000, since: undefined }],
  ['other', 'cap', { ms: 15 * 60_000, since }],
  ['github', 'outage', undefined],
  ['github', 'limit', undefined],
  ['github', 'cap', { ms: 60_000, since: undefined }],
])('after hours of waiting (%s), the next %s leads to %j', (waitingFor, name, expected) => {
  const fault = localFault(ERRORS[name], tempDir()) ?? findOutage(ERRORS[name]);
  const wait = decideWait(fault, { waitingFor, since });
  expect(wait && { ms: wait.ms, since: wait.since }).toEqual(expected);
});

test.each([
  ['fails if it gets no further', false, { state: 'failed' }],
  ['waits again if it does', true, { state: 'queued', waiting_for: 'github' }],
])('a run that meets an outage after hours of one %s', async (_, advances, expected) => {
  const { db, runs } = await openTestStore();
  const id = await runs.accept('1', jobIn(1), 'a');
  await runs.postpone(await runs.start(id), 0, '502', { waitingFor: 'github', since });
  const handle = async ({ journal }) => {
    if (advances) await journal.append('coder', 0, 'a turn', {});
    throw ERRORS.outage;
  };
  const log = { child: () => log, debug() {}, info() {}, warn() {}, error() {} };
  const { signal } = new AbortController();
  await new Worker({ runs, handle, findOutage, workDir: tempDir(), secrets: [], log, signal }).work(id, signal);
  expect(await db.selectFrom('runs').selectAll().execute()).toMatchObject([expected]);
});
