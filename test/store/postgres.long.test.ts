import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { inspectDatabase } from '../../src/store/store.ts';
import { freePort } from '../support/cluster.ts';
import { usePostgres } from '../support/postgres.ts';
import { jobIn, openTestStore, settingsOf, workWith } from '../support/stores.ts';
import { storeContract } from './contract.ts';
import { storedFormats } from './formats.ts';

const postgres = usePostgres();

storeContract(postgres.settings);

storedFormats('postgres.sql', async (dump) => {
  const settings = await postgres.settings();
  await (await postgres.cluster()).restore(settings.databaseUrl, dump);
  return settings;
});

test('workers that start together on an empty database share its runs: each once, and a concurrency group in order', async () => {
  const settings = await postgres.settings();
  const workers = await Promise.all([1, 2, 3, 4].map(() => openTestStore(settings)));
  const asked = [];
  for (let n = 0; n < 60; n++) {
    const group = `group ${n % 10}`;
    asked.push({ group, id: await workers[0].runs.accept(`${n}`, jobIn(n % 5, n % 5), group) });
  }
  const [done, busy, used] = [[], new Set(), new Set()];
  const work = (store) =>
    workWith(store, 2, async ({ id, group }) => {
      expect(busy).not.toContain(group);
      busy.add(group);
      used.add(store);
      await sleep(20);
      busy.delete(group);
      done.push({ group, id });
    });
  await Promise.all(workers.map(work));
  await vi.waitFor(() => expect(done).toHaveLength(60), { timeout: 30_000 });
  const byGroup = (runs) => Object.groupBy(runs, ({ group }) => group);
  expect(byGroup(done)).toEqual(byGroup(asked));
  expect(used.size).toBeGreaterThan(1);
});

test('a server that is not there, a wrong password and a missing database are named, and the password is not', async () => {
  const url = new URL(await postgres.url());
  const cases = [
    [{ port: String(await freePort()) }, 'ECONNREFUSED'],
    [{ password: 'not-the-password' }, 'password authentication failed'],
    [{ pathname: '/missing' }, 'database "missing" does not exist'],
  ];
  for (const [change, cause] of cases) {
    const wrong = Object.assign(new URL(url), change);
    const error = await openTestStore(settingsOf({ DATABASE_URL: wrong.href })).catch((refusal) => refusal);
    expect(error).toMatchObject({
      message: expect.stringContaining(cause),
      remedy: expect.stringContaining('DATABASE_URL'),
    });
    expect(error.stack).not.toContain(wrong.password);
  }
});

test('a user who may not create tables is told the grants, after which the store opens', async () => {
  const url = await postgres.url();
  const owner = new pg.Client(url);
  await owner.connect();
  onTestFinished(() => owner.end());
  await owner.query(`create role "a-guest" login password 'of-the-guest'; revoke create on schema public from public`);
  const guest = Object.assign(new URL(url), { username: 'a-guest', password: 'of-the-guest' });
  const settings = settingsOf({ DATABASE_URL: guest.href });
  const grants = async () => (await inspectDatabase(settings).catch((refusal) => refusal)).remedy?.match(/GRANT.*?;/g);

  const [schema, database] = await grants();
  expect(schema).toBe('GRANT ALL ON SCHEMA public TO "a-guest";');
  await owner.query(schema);
  expect(await grants()).toEqual([database]);
  // This start applies the migrations, and then cannot make the queue's schema.
  await expect(openTestStore(settings)).rejects.toThrow('permission denied');
  expect(await grants()).toEqual([database]);

  await owner.query(database);
  await openTestStore(settings);
  await owner.query(`${schema} ${database}`.replaceAll('GRANT ALL', 'REVOKE CREATE').replaceAll(' TO ', ' FROM '));
  expect(await inspectDatabase(settings)).toContain('up to date');
});
