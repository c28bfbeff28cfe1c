import { expect, onTestFinished, test, vi } from 'vitest';
import { startApp } from '../support/app.ts';
import { ISSUE } from '../support/scripts.ts';

/** Leaves the next request to a route unanswered until `release`. */
function hold(github, route) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const before = () => {
    reached.resolve();
    return released.promise;
  };
  github.fault(route, { before });
  onTestFinished(() => released.resolve());
  return { reached: reached.promise, release: released.resolve };
}

const label = (app) => app.repo.openIssue({ ...ISSUE, labels: ['agent'] });
const states = (app) => app.runs().flatMap(({ job, state }) => (JSON.parse(job).kind === 'label' ? state : []));
const PATIENTLY = { timeout: 30_000 };

test('a fetch that is never answered holds neither the run behind it, nor its own, nor a server that stops', async () => {
  const app = await startApp({ env: { CONCURRENCY: '2' } });
  const first = hold(app.github, 'git fetch');
  await label(app);
  await first.reached;
  await label(app);
  await expect.poll(() => states(app), PATIENTLY).toEqual(['running', 'running']);
  await app.repo.comment(2, '/agent cancel');
  await expect.poll(() => states(app), PATIENTLY).toEqual(['running', 'cancelled']);

  const second = hold(app.github, 'git fetch');
  await app.restart();
  await second.reached;
  await app.say(1, '/agent cancel');
  expect(states(app)).toEqual(['cancelled', 'cancelled']);
});

test("the server's time limit ends a fetch that is never answered", async () => {
  const app = await startApp({ env: { MAX_RUN_MINUTES: '0.05' } });
  hold(app.github, 'git fetch');
  await app.solve({});
  expect(states(app)).toEqual(['out-of-budget']);
  expect(app.status()).toContain('could not be fetched within the time limit');
});

test('/healthz fails while a cancelled run still holds its worker', async () => {
  const app = await startApp();
  const health = async () => (await fetch(`${app.url()}/healthz`)).status;
  const read = hold(app.github, 'GET /repos/{owner}/{repo}');
  await label(app);
  await read.reached;
  await app.repo.comment(1, '/agent cancel');
  await expect.poll(() => app.runs().at(-1).state, PATIENTLY).toBe('done');
  expect(await health()).toBe(200);

  // Each look moves the clock on by a minute.
  const now = Date.now;
  const clock = vi.spyOn(Date, 'now');
  onTestFinished(() => clock.mockRestore());
  let minutes = 0;
  const healthLater = () => {
    const ahead = ++minutes * 60_000;
    clock.mockImplementation(() => now() + ahead);
    return health();
  };
  await expect.poll(healthLater, PATIENTLY).toBe(503);
  clock.mockRestore();
  read.release();
  await app.settled();
  expect(await health()).toBe(200);
});
