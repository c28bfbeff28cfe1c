import { expect, test } from 'vitest';
import { auditMirrors } from '../../src/jobs/repository/removals.ts';
import { jobIn, openTestStore } from '../support/stores.ts';

test.each([
  [2, undefined],
  [Infinity, 'The App was removed from the repository.'],
])('after %d refused tokens, the audit cancels runs with: %s', async (refusals, reason) => {
  const { db, runs } = await openTestStore();
  const id = await runs.accept('1', jobIn(1), 'a');
  let asked = 0;
  const createInstallationAccessToken = async () => {
    if (++asked <= refusals) throw Object.assign(new Error('Not Found'), { status: 404 });
    return { data: {} };
  };
  const app = { rest: { apps: { createInstallationAccessToken } } };
  await auditMirrors(db, runs, { names: async () => ['1'] }, app, new AbortController().signal);
  expect(await runs.cancelReason(id)).toBe(reason);
});
