import { pino } from 'pino';
import { ProbotOctokit } from 'probot';
import { expect, onTestFinished, test, vi } from 'vitest';
import { redeliverMissed } from '../../src/github/redelivery.ts';
import { jobIn, openTestStore, sqlite } from '../support/stores.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const log = pino({ level: 'silent' });

/** github.com's delivery log and servers that share a store, on a simulated clock. `status` is what the URL answers. */
async function simulate({ servers = 1, status = 0 } = {}) {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const attempts = [];
  const attempt = (guid, redelivery, sentAt = Date.now()) => {
    const status_code = world.refused.includes(guid) ? world.refusal : world.status;
    attempts.push({
      id: attempts.length,
      guid,
      redelivery,
      status_code,
      sentAt,
      delivered_at: new Date().toISOString(),
    });
  };
  const fetch = async (address, { method }) => {
    const url = new URL(address);
    world.requests++;
    if (method === 'POST') {
      if (world.faults-- > 0) return Response.json({ message: 'Bad gateway' }, { status: 502 });
      const { guid, sentAt } = attempts[url.pathname.split('/').at(-2)];
      if (Date.now() - sentAt > 72 * HOUR) return Response.json({ message: 'Too old' }, { status: 422 });
      attempt(guid, true, sentAt);
      return Response.json({}, { status: 202 });
    }
    const end = Number(url.searchParams.get('cursor') ?? attempts.length);
    const start = Math.max(0, end - 100);
    url.searchParams.set('cursor', start);
    return Response.json(attempts.slice(start, end).reverse(), {
      headers: start > 0 ? { link: `<${url}>; rel="next"` } : {},
    });
  };
  const app = new ProbotOctokit({
    authStrategy: undefined,
    request: { fetch },
    log,
    throttle: { enabled: false },
    retry: { enabled: false },
  });
  const settings = sqlite();
  const stores = [await openTestStore(settings)];
  const world = {
    status,
    refused: [],
    refusal: 400,
    faults: 0,
    requests: 0,
    stores,
    asked: () => attempts.filter(({ redelivery }) => redelivery).map(({ guid }) => guid),
    arrived: () => attempts.filter(({ status_code }) => status_code === 200).map(({ guid }) => guid),
    send: (count) =>
      Array.from({ length: count }, () => {
        attempt(`delivery-${attempts.length}`, false);
        return attempts.at(-1).guid;
      }),
    look: () =>
      Promise.all(
        Array.from({ length: servers }, () => redeliverMissed(app, stores[0], log, new AbortController().signal)),
      ),
    async restart() {
      await stores[0].close();
      stores[0] = await openTestStore(settings);
      await world.look();
    },
    async pass(ms, meanwhile = () => undefined, step = 2 * MINUTE) {
      for (let passed = 0; passed < ms; passed += step) {
        meanwhile();
        await world.look();
        vi.setSystemTime(Date.now() + step);
      }
    },
  };
  return world;
}

test.each([0, 404, 502])('a URL that answers %i costs few requests, and then all arrives, once', async (status) => {
  const world = await simulate({ status });
  const sent = world.send(200);
  await world.pass(2 * HOUR, () => sent.push(...world.send(1)));
  expect(world.asked().length).toBeLessThan(65);
  world.requests = 0;
  await world.pass(HOUR, () => sent.push(...world.send(1)));
  // The log is read 30 times an hour in any case.
  expect(world.requests).toBeLessThanOrEqual(32);

  world.status = 200;
  await world.pass(2 * HOUR);
  expect(world.arrived().toSorted()).toEqual(sent.toSorted());
});

test('a URL that comes back minutes before GitHub drops the deliveries loses none', async () => {
  const world = await simulate();
  const sent = world.send(20);
  await world.pass(71 * HOUR, undefined, HOUR / 2);
  await world.pass(54 * MINUTE);
  expect(world.asked().length / 72).toBeLessThan(3);
  world.status = 200;
  await world.pass(10 * MINUTE);
  expect(world.arrived().toSorted()).toEqual(sent.toSorted());
});

test('a backlog is asked for oldest first, within the hourly cap, however many servers ask', async () => {
  const world = await simulate({ servers: 3 });
  const sent = world.send(600);
  world.status = 200;
  await world.pass(HOUR);
  expect(world.asked().length).toBeLessThanOrEqual(450);
  await world.pass(HOUR / 2);
  expect(world.asked()).toEqual(sent);
});

test('restarts do not shorten the back-off', async () => {
  const world = await simulate();
  world.send(10);
  await world.restart();
  for (let restart = 0; restart < 3; restart++) {
    vi.setSystemTime(Date.now() + MINUTE / 2);
    await world.restart();
  }
  expect(world.asked()).toHaveLength(10);
});

test('a delivery that is always refused is asked for ever more rarely, and holds up no other', async () => {
  const world = await simulate();
  world.refused = world.send(1);
  await world.pass(HOUR);
  const other = world.send(1);
  world.status = 200;
  await world.pass(4 * MINUTE, () => world.send(1));
  expect(world.arrived()).toContain(other[0]);
  await world.pass(7 * HOUR, () => world.send(1));
  expect(world.asked().length).toBeLessThan(17);
});

test("a fault of GitHub's puts nothing off, and a delivery that was stored is not asked for", async () => {
  const world = await simulate();
  const [stored, ...lost] = world.send(4);
  await world.stores[0].runs.accept(stored, jobIn(1), 'group');
  vi.setSystemTime(Date.now() + 24 * HOUR);
  Object.assign(world, { status: 200, faults: 1 });
  await expect(world.look()).rejects.toThrow('Bad gateway');
  await world.look();
  expect(world.asked()).toEqual(lost);
});

test.each([400, 413, 403])('deliveries that always get %i do not delay one that a restart missed', async (refusal) => {
  const world = await simulate({ status: 200 });
  Object.assign(world, { refusal, refused: [0, 1, 2, 3, 4].map((index) => `delivery-${index}`) });
  world.send(5);
  await world.pass(6 * HOUR);
  world.status = 0;
  const missed = world.send(1);
  world.status = 200;
  await world.look();
  expect(world.arrived()).toEqual(missed);
});

test.each([400, 413])('a delivery that the server refuses with %i is tried three times', async (refusal) => {
  const world = await simulate({ status: 200 });
  Object.assign(world, { refusal, refused: ['delivery-0'] });
  await world.pass(2 * HOUR, () => world.send(1));
  expect(world.asked()).toHaveLength(3);
});

test('what a wrong secret made the server refuse arrives once the secret is fixed', async () => {
  const world = await simulate({ status: 400 });
  const sent = world.send(3);
  await world.pass(3 * HOUR);
  world.status = 200;
  sent.push(...world.send(1));
  await world.look();
  expect(world.arrived().toSorted()).toEqual(sent);
});

test('behind a dead URL, the probe is a delivery that was tried least', async () => {
  const world = await simulate();
  world.send(60);
  await world.pass(HOUR);
  expect(world.asked().length).toBeGreaterThan(52);
  expect(new Set(world.asked()).size).toBe(world.asked().length);
});

test('the log does not say that nothing gets through when something just did', async () => {
  const world = await simulate({ status: 200 });
  const warn = vi.spyOn(log, 'warn');
  onTestFinished(() => warn.mockRestore());
  await world.pass(HOUR, () => {
    world.status = 200;
    world.send(1);
    world.status = 403;
    world.refused.push(...world.send(1));
  });
  expect(world.asked().length).toBeGreaterThan(20);
  expect(warn).not.toHaveBeenCalled();
});
