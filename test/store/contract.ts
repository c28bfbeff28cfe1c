import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { localJournal } from '../../src/store/journal.ts';
import { LeaseLost } from '../../src/store/lease.ts';
import { updateBacklog } from '../../src/store/missed-deliveries.ts';
import { clearOld } from '../../src/store/retention.ts';
import { DAY_MS, inMs } from '../../src/store/schema.ts';
import { OUTSIDER_STEP, spendingSince, spentSince } from '../../src/store/spending.ts';
import { inspectDatabase } from '../../src/store/store.ts';
import { DONE, jobIn, openTestStore, QUICK, workWith } from '../support/stores.ts';

const job = jobIn(1);
const eventually = (assertion) => vi.waitFor(assertion, { timeout: 20_000 });
const readRow = ({ db }, id) => db.selectFrom('runs').selectAll().where('id', '=', id).executeTakeFirst();

/** What the rest of Patchproof relies on, whichever database is behind it. `fresh` gives the settings of an empty one. */
export function storeContract(fresh) {
  const open = async () => openTestStore(await fresh());

  test('a delivery that comes many times at once is stored once', async () => {
    const { runs, db } = await open();
    const ids = await Promise.all(Array.from({ length: 12 }, () => runs.accept('same', job, 'a')));
    expect(ids.filter(Boolean)).toHaveLength(1);
    expect(await db.selectFrom('runs').select('id').execute()).toHaveLength(1);
    expect([await runs.hasDelivery('same'), await runs.hasDelivery('other')]).toEqual([true, false]);
  });

  test('a delivery whose run cannot be stored is not remembered', async () => {
    const { runs } = await open();
    await expect(runs.accept('1', job, null)).rejects.toThrow(/null/i);
    expect(await runs.accept('1', job, 'a')).toBeDefined();
  });

  test('runs of a concurrency group go in order and never overlap, while other concurrency groups go on', async () => {
    const store = await open();
    const { runs } = store;
    const ids = [await runs.accept('1', job, 'a'), await runs.accept('2', job, 'a'), await runs.accept('3', job, 'b')];
    const events = [];
    const otherLaneRan = Promise.withResolvers();
    await workWith(store, 3, async ({ id }) => {
      events.push(`start ${ids.indexOf(id)}`);
      if (id === ids[0]) await otherLaneRan.promise;
      events.push(`end ${ids.indexOf(id)}`);
      if (id === ids[2]) otherLaneRan.resolve();
    });
    expect(events).toEqual(['start 0', 'start 2', 'end 2', 'end 0', 'start 1', 'end 1']);
  });

  test('deliveries that are stored together keep their order in a concurrency group', async () => {
    const store = await open();
    const ids = await Promise.all(Array.from({ length: 12 }, (_, n) => store.runs.accept(`${n}`, job, 'a')));
    const order = [];
    await workWith(store, 2, ({ id }) => void order.push(id));
    expect(order).toEqual(ids);
  });

  test('installations take turns, and so do the repositories of each, however much one has asked for', async () => {
    const store = await open();
    const asked = [11, 11, 11, 11, 12, 12, 13, 21, 21, 31];
    for (const [n, id] of asked.entries())
      await store.runs.accept(`${n}`, jobIn(id, Math.floor(id / 10)), `group ${n}`);
    const served = [];
    await workWith(store, 1, async (run) => {
      served.push(run.job.repository.id);
      // Turns are told apart by the millisecond.
      await sleep(2);
    });
    expect(served).toEqual([11, 21, 31, 12, 21, 13, 11, 12, 11, 11]);
  });

  test('a worker slot that comes free goes to the installation that holds the fewest', async () => {
    const store = await open();
    for (const [n, id] of [1, 1, 2, 2, 2].entries()) await store.runs.accept(`${n}`, jobIn(id, id), `group ${n}`);
    const [served, othersDone] = [[], Promise.withResolvers()];
    await workWith(store, 2, async ({ group, job: { installationId } }) => {
      if (served.push(installationId) === 4) othersDone.resolve();
      if (group === 'group 0') await othersDone.promise;
    });
    expect(served).toEqual([1, 2, 2, 2, 1]);
  });

  test('runs whose worker died hold no worker slot, and take their turns like any other', async () => {
    const store = await open();
    for (const [n, id] of [1, 1, 1, 2, 2, 2, 2, 2].entries()) {
      const runId = await store.runs.accept(`${n}`, jobIn(id, id), `group ${n}`);
      if (n < 2) await store.runs.start(runId);
    }
    const served = [];
    await sleep(2);
    await workWith(store, 1, async ({ job: { installationId }, attempts }) => {
      served.push(`${installationId}${attempts > 1 ? ' again' : ''}`);
      await sleep(2);
    });
    expect(served).toEqual(['2', '1 again', '2', '1 again', '2', '1', '2', '2']);
  });

  test('a quick run waits for no worker slot that a long one holds', async () => {
    const store = await open();
    await store.runs.accept('1', job, 'a');
    await store.runs.accept('2', job, 'b');
    const [order, quickRan] = [[], Promise.withResolvers()];
    await workWith(store, 1, async ({ group }) => {
      if (group === 'a') await store.runs.accept('3', { ...job, ...QUICK }, 'quick', true).then(() => quickRan.promise);
      order.push(group);
      if (group === 'quick') quickRan.resolve();
    });
    expect(order).toEqual(['quick', 'a', 'b']);
  });

  test('after a restart, a run whose handler failed is handed out again, and one postponed holds up its concurrency group', async () => {
    const settings = await fresh();
    const first = await openTestStore(settings);
    const failing = await first.runs.accept('1', job, 'a');
    const putOff = await first.runs.accept('2', job, 'b');
    const behind = await first.runs.accept('3', job, 'b');
    const handle = async (id) => {
      if (id === failing) throw new Error('stopped');
      await first.runs.postpone(await first.runs.start(id), 60_000, 'waiting');
    };
    first.dispatcher.work({ concurrency: 2, handle, onError: () => undefined });
    await eventually(async () =>
      expect(await readRow(first, putOff)).toMatchObject({ state: 'queued', reason: 'waiting' }),
    );
    await first.close();

    const second = await openTestStore(settings);
    const handed = [];
    await workWith(second, 1, ({ id }) => void handed.push(id));
    expect(handed).toEqual([failing]);
    await second.runs.resume();
    await second.dispatcher.idle();
    expect(handed).toEqual([failing, putOff, behind]);
  });

  test('a run that was postponed comes back by itself, and no attempt is counted', async () => {
    const store = await open();
    await store.runs.accept('1', job, 'a');
    const starts = [];
    await workWith(store, 1, async (run) => {
      if (starts.push({ at: Date.now(), ...run }) === 1)
        await store.runs.postpone(run, 300, 'waiting', { waitingFor: 'github' });
      return starts.length === 1;
    });
    await eventually(() =>
      expect(starts).toMatchObject([
        { attempts: 1 },
        { attempts: 1, waited: { waitingFor: 'github', since: expect.any(String) } },
      ]),
    );
    expect(starts[1].at - starts[0].at).toBeGreaterThanOrEqual(299);
  });

  test('a cancel ends a wait, even one that is just beginning', async () => {
    const store = await open();
    const { runs, dispatcher } = store;
    const [early, late] = [await runs.accept('1', job, 'a'), await runs.accept('2', job, 'b')];
    await workWith(store, 1, async (run) => {
      if (await runs.cancelReason(run.id)) return false;
      if (run.id === early) await runs.cancel(early, 'no longer wanted');
      await runs.postpone(run, DAY_MS, 'waiting');
      return true;
    });
    expect([(await readRow(store, early)).state, (await readRow(store, late)).state]).toEqual(['done', 'queued']);
    await runs.cancel(late, 'nor this');
    await dispatcher.idle();
    expect(await readRow(store, late)).toMatchObject({ state: 'done', cancel_reason: 'nor this' });
  });

  test('a run that moves goes behind those of its new concurrency group', async () => {
    const store = await open();
    const ids = [await store.runs.accept('1', job, 'a'), await store.runs.accept('2', job, 'b')];
    const order = [];
    await workWith(store, 1, async (run) => {
      order.push(`${ids.indexOf(run.id)} in ${run.group}`);
      if (run.group === 'a') await store.runs.move(run, 'b');
      return run.group === 'a';
    });
    expect(order).toEqual(['0 in a', '1 in b', '0 in b']);
  });

  test('once a run is started again, its earlier holder can change nothing, though what it spent counts', async () => {
    const store = await open();
    const { runs } = store;
    const id = await runs.accept('1', job, 'a');
    const [stale, current] = [await runs.start(id), await runs.start(id)];
    const writes = [
      () => stale.lease.check(),
      () => stale.journal.step('one', z.string(), async () => 'stale'),
      () => stale.journal.append('coder', 0, 'stale', { charge: { usd: 0.25 } }),
      () => stale.journal.saveLog('digest', 'stale'),
      () => runs.postpone(stale, 1, 'stale'),
      () => runs.interrupt(stale),
      () => runs.move(stale, 'b'),
      () => runs.end(id, DONE, stale.lease),
    ];
    for (const write of writes) await expect(write()).rejects.toThrow(LeaseLost);

    expect(await readRow(store, id)).toMatchObject({ state: 'running', lane: 'a', attempts: 2 });
    expect(await current.journal.step('one', z.string(), async () => 'current')).toBe('current');
    expect(await current.journal.charges(z.object({ usd: z.number() }))).toEqual([{ usd: 0.25 }]);
  });

  test('starts count against a run only while it gets no further', async () => {
    const { runs } = await open();
    const id = await runs.accept('1', job, 'a');
    await runs.start(id);
    await (await runs.start(id)).journal.saveLog('digest', 'a log is no progress');
    const third = await runs.start(id);
    await third.journal.append('coder', 0, 'a turn is', {});
    expect([third.attempts, (await runs.start(id)).attempts]).toEqual([3, 2]);
  });

  test('a step is done once, and a message is stored with its patch or not at all', async () => {
    const journal = await localJournal((await open()).db);
    expect(await journal.step('one', z.null(), async () => null)).toBeNull();
    expect(await journal.step('one', z.null(), expect.unreachable)).toBeNull();

    const bytes = Buffer.from([0xff, 0, 0x5c]);
    await journal.append('coder', 0, 'first', { patch: bytes });
    await expect(journal.append('coder', 0, 'rewritten', { patch: Buffer.from('again') })).rejects.toThrow(/unique/i);
    await expect(journal.append('coder', 1, 'second', { patch: bytes, charge: { usd: null } })).rejects.toThrow(
      /null/i,
    );
    expect(await journal.messages('coder', z.string())).toEqual(['first']);
    expect(await journal.patches('coder')).toEqual([bytes]);
  });

  test('ids past 32 bits come back as numbers, and NUL or half a character stops nothing', async () => {
    const store = await open();
    const { runs, records, memories } = store;
    const [big, odd] = [2 ** 40 + 1, 'a\0b \ud83d 漢'];
    const id = await runs.accept('1', { ...jobIn(big, big), issue: { title: odd, body: '' } }, 'a');
    const { journal, job: stored } = await runs.start(id);
    await journal.append('coder', 0, odd, {});
    await journal.saveLog('digest', 'a\0b');
    await records.put({ repositoryId: big, number: 1 }, 'work', 'replaced');
    await records.put({ repositoryId: big, number: 1 }, 'work', odd);
    await memories.put(big, { id: 'one', text: odd });
    await runs.end(id, { ending: 'failed', reason: odd, pull: 7 });

    expect([stored.issue.title, ...(await journal.messages('coder', z.string()))]).toEqual([odd, odd]);
    expect(await journal.log('digest')).toMatch(/^a.b$/);
    expect(await records.get({ repositoryId: big, number: 1 }, 'work', z.string())).toBe(odd);
    expect(await memories.all(big, z.unknown())).toEqual([{ id: 'one', text: odd }]);
    expect(await readRow(store, id)).toMatchObject({
      repository_id: big,
      installation_id: big,
      pull: 7,
      state: 'failed',
    });
  });

  test('runs that ask for an allowance at once get no more than there is', async () => {
    const { runs } = await open();
    const started = [];
    for (let n = 0; n < 8; n++) started.push(await runs.start(await runs.accept(`${n}`, job, `group ${n}`)));
    const ask = () => Promise.all(started.map((run) => runs.takeAllowance(run, 3)));
    const granted = await ask();
    expect(granted.filter(Boolean)).toHaveLength(3);
    expect(await ask()).toEqual(granted);
  });

  test('spending is summed from a time on, for a repository or for all', async () => {
    const { db, runs } = await open();
    const spend = async (id, usd) =>
      (await runs.start(await runs.accept(`${usd}`, jobIn(id), `${usd}`))).journal.charge({ usd });
    await spend(1, 4);
    await db
      .updateTable('charges')
      .set({ at: inMs(-2 * DAY_MS) })
      .execute();
    await Promise.all([spend(1, 0.5), spend(1, 0.25), spend(2, 1)]);
    const sums = await Promise.all([undefined, 1, 3].map((id) => spentSince(db, inMs(-DAY_MS), id)));
    expect(sums).toEqual([1.75, 0.75, 0]);
  });

  test('what outsiders caused is summed apart', async () => {
    const { db, runs } = await open();
    const spend = async (id, usd, byOutsider) => {
      const { journal } = await runs.start(await runs.accept(`${usd}`, jobIn(id), `${usd}`));
      await journal.step(OUTSIDER_STEP, z.boolean(), async () => byOutsider);
      await journal.charge({ usd });
    };
    await Promise.all([spend(1, 0.5, true), spend(1, 0.25, false), spend(2, 1, true)]);
    expect(await Promise.all([undefined, 1, 3].map((id) => spendingSince(db, inMs(-DAY_MS), id)))).toEqual([
      { all: 1.75, outsiders: 1.5 },
      { all: 0.75, outsiders: 0.5 },
      { all: 0, outsiders: 0 },
    ]);
  });

  test('changes to the backlog of missed deliveries that are made at once each see the one before', async () => {
    const { db } = await open();
    const addOne = ({ missed, pacing }) => ({
      missed: [
        ...missed,
        {
          guid: `guid:${missed.length}`,
          attemptId: '9007199254740993',
          failedAt: 5,
          dueAt: 7,
          tries: 2,
          refusals: 1,
          refusedAt: 6,
        },
      ],
      pacing: { ...pacing, quotaUsedUntil: pacing.quotaUsedUntil + 1 },
    });
    await Promise.all(Array.from({ length: 6 }, () => updateBacklog(db, addOne)));
    const { missed, pacing } = await updateBacklog(db, (stored) => stored);
    expect([missed.length, pacing.quotaUsedUntil]).toEqual([6, 6]);
    expect(missed).toContainEqual({
      guid: 'guid:5',
      attemptId: '9007199254740993',
      failedAt: 5,
      dueAt: 7,
      tries: 2,
      refusals: 1,
      refusedAt: 6,
    });
  });

  test('retention clears the bulk of old runs and old ignored ones, and nothing that is still needed', async () => {
    const { db, runs } = await open();
    const make = async (group, ending, daysAgo, asked = job) => {
      const { id, journal } = await runs.start(await runs.accept(group, asked, group));
      await journal.step('one', z.null(), async () => null);
      if (ending !== 'ignored') {
        await journal.append('coder', 0, 'turn', { patch: Buffer.from('patch'), charge: { usd: 1 } });
        await journal.saveLog('digest', 'log');
      }
      if (ending) await runs.end(id, { ending, reason: '' });
      const then = inMs(-daysAgo * DAY_MS);
      await db
        .updateTable('runs')
        .set({ created_at: then, ended_at: ending ? then : null })
        .where('id', '=', id)
        .execute();
      await db.updateTable('deliveries').set({ received_at: then }).where('id', '=', group).execute();
    };
    await make('old', 'done', 31);
    await make('recent', 'done', 6);
    await make('unfinished', undefined, 40);
    await make('ignored', 'ignored', 3);
    await make('ignored today', 'ignored', 0);
    await make('push', 'ignored', 31, { ...job, kind: 'pull', head: 'abc', retargeted: false });
    await clearOld(db, 30, new AbortController().signal);

    const lanesIn = async (table) =>
      (await db.selectFrom(table).innerJoin('runs', 'runs.id', 'run_id').select('lane').execute())
        .map(({ lane }) => lane)
        .sort();
    for (const table of ['logs', 'messages', 'patches']) expect(await lanesIn(table)).toEqual(['recent', 'unfinished']);
    expect(await lanesIn('charges')).toEqual(['old', 'recent', 'unfinished']);
    expect(await lanesIn('steps')).toEqual(['ignored today', 'old', 'push', 'recent', 'unfinished']);
    expect(await Promise.all(['old', 'recent', 'ignored'].map((id) => runs.hasDelivery(id)))).toEqual([
      false,
      true,
      true,
    ]);
  });

  test('saved work that nobody retried is cleared once its run is old, and other records stay', async () => {
    const { db, records } = await open();
    const endings = { old: inMs(-31 * DAY_MS), recent: inMs(-6 * DAY_MS), unfinished: null };
    for (const [number, [run, ended_at]] of Object.entries(endings).entries()) {
      await localJournal(db, run);
      await db.updateTable('runs').set({ ended_at }).where('id', '=', run).execute();
      const key = { repositoryId: 1, number };
      await records.put(key, 'unpublished', { run });
      await records.put(key, 'unposted', { assessment: { round: { runId: run } } });
      await records.put(key, 'work', { run });
    }
    await clearOld(db, 30, new AbortController().signal);

    const left = await Promise.all(['unpublished', 'unposted', 'work'].map((kind) => records.numbers(1, kind, 'none')));
    expect(left.map((numbers) => numbers.toSorted())).toEqual([
      [1, 2],
      [1, 2],
      [0, 1, 2],
    ]);
  });

  test('a look at the database changes nothing, and one from a newer version is refused', async () => {
    const settings = await fresh();
    const untouched = await inspectDatabase(settings);
    expect(untouched).toMatch(/none yet|to apply at the next start/);
    expect(await inspectDatabase(settings)).toBe(untouched);
    const { db } = await openTestStore(settings);
    expect(await inspectDatabase(settings)).toContain('up to date');

    await db.insertInto('kysely_migration').values({ name: '999-later', timestamp: '9999' }).execute();
    for (const use of [inspectDatabase, openTestStore]) {
      await expect(use(settings)).rejects.toMatchObject({ remedy: expect.stringContaining('newer version') });
    }
  });
}
