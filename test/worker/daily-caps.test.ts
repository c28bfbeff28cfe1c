import { expect, test } from 'vitest';
import { serverSettings } from '../../src/config/settings.ts';
import { OUTSIDER_STEP } from '../../src/store/spending.ts';
import { checkDailyCaps, describeCaps } from '../../src/worker/daily-caps.ts';
import { jobIn, openTestStore } from '../support/stores.ts';

const SHARE = /^FatalError: Outsiders and bots have used up their share/;
const CAP = /^RetryLater: This server has reached/;
const GOES_ON = /^goes on$/;

test.each([
  // The variables; what maintainers and outsiders have spent; what a maintainer's and an outsider's next call meet.
  [{}, 80, 9.99, GOES_ON, GOES_ON],
  [{}, 100, 0, CAP, CAP],
  [{}, 95, 5, CAP, CAP],
  [{}, 0, 10, GOES_ON, SHARE],
  [{}, 89, 52, GOES_ON, SHARE],
  [{}, 90, 10, CAP, SHARE],
  [{ MAX_DAILY_USD: '20' }, 0, 2, GOES_ON, SHARE],
  [{ MAX_DAILY_USD: 'off' }, 5000, 9, GOES_ON, GOES_ON],
  [{ MAX_DAILY_USD: 'Off' }, 5000, 10, GOES_ON, SHARE],
  [{ MAX_DAILY_USD_OUTSIDERS: '30' }, 0, 29, GOES_ON, GOES_ON],
  [{ MAX_DAILY_USD_OUTSIDERS: 'off' }, 0, 100, CAP, CAP],
  [{ MAX_DAILY_USD: 'off', MAX_DAILY_USD_OUTSIDERS: 'off' }, 5000, 5000, GOES_ON, GOES_ON],
  [{ MAX_DAILY_USD_PER_REPOSITORY: '5' }, 0, 6, GOES_ON, SHARE],
  [{ MAX_DAILY_USD_PER_REPOSITORY: '5' }, 5, 0, /^RetryLater: This repository/, /^RetryLater: This repository/],
])('with %j, after $%d for maintainers and $%d for outsiders', async (env, maintainers, outsiders, ...expected) => {
  const { db, runs } = await openTestStore();
  for (const [index, usd] of [maintainers, outsiders].entries()) {
    const { journal } = await runs.start(await runs.accept(`delivery ${index}`, jobIn(1), `group ${index}`));
    await journal.step(OUTSIDER_STEP, undefined, async () => index === 1);
    await journal.charge({ usd });
  }
  const meets = (byOutsider) =>
    checkDailyCaps(db, serverSettings(env).dailyCaps, 1, byOutsider, { warn() {} }).then(() => 'goes on', String);
  expect([await meets(false), await meets(true)]).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test.each([
  [{}, /\$100 in all \(MAX_DAILY_USD\); \$10 for what outsiders .*; no cap for each repository/],
  [{ MAX_DAILY_USD: 'off', MAX_DAILY_USD_PER_REPOSITORY: '2.5' }, /no cap in all .*\$10 for .*\$2\.5 for each/],
])('the operator is told the caps of %j', (env, words) => {
  expect(describeCaps(serverSettings(env).dailyCaps)).toMatch(words);
});

test.each(['0', '-1', 'none', 'Infinity'])('MAX_DAILY_USD=%s is refused, with the way to lift the cap', (value) => {
  expect(() => serverSettings({ MAX_DAILY_USD: value })).toThrow(/MAX_DAILY_USD must be a number .*, or off/);
});
