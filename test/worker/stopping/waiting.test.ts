import { expect, test } from 'vitest';
import { RetryLater } from '../../../src/agent/errors.ts';
import { RateLimited } from '../../../src/github/rate-limits.ts';
import { inMs } from '../../../src/store/schema.ts';
import { Outage, waitFor } from '../../../src/worker/stopping/waiting.ts';
import { tempDir } from '../../support/git-repo.ts';
import { jobIn, openTestStore } from '../../support/stores.ts';

const cap = new RetryLater('The cap is reached.', 'Raise it.', 60_000);
const [limit, outage] = [new RateLimited(60_000), new Outage('502')];

/** A run that has just been started, after seven hours of waiting over `error`. */
async function afterSevenHours(error) {
  const { runs } = await openTestStore();
  const id = await runs.accept('1', jobIn(1), 'a');
  const [first, workDir, since] = [await runs.start(id), tempDir(), inMs(-7 * 3_600_000)];
  const { reason, waitingFor } = waitFor(error, { run: first, workDir });
  await runs.postpone(first, 0, reason, { waitingFor, since });
  const run = await runs.start(id);
  return { run, since, waitOver: (next) => waitFor(next, { run, workDir }) };
}

test("hours on a cap use up none of the patience with GitHub, though the cap's own tries grow rare", async () => {
  const { waitOver, since } = await afterSevenHours(cap);
  expect(waitOver(outage)).toMatchObject({ ms: 5000, since: undefined });
  expect(waitOver(limit)).toMatchObject({ ms: 60_000, since: undefined });
  expect(waitOver(cap)).toMatchObject({ ms: 15 * 60_000, since });
});

test.each([limit, outage])('hours of $name end the patience with GitHub, until the run gets further', async (error) => {
  const { run, waitOver } = await afterSevenHours(error);
  expect([waitOver(outage), waitOver(limit)]).toEqual([undefined, undefined]);
  expect(waitOver(cap)).toMatchObject({ ms: 60_000, since: undefined });
  await run.journal.append('coder', 0, 'a turn', {});
  expect(waitOver(outage)).toMatchObject({ ms: 5000, since: undefined });
});
