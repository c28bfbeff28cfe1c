import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { openDatabase } from '../../src/store/database.ts';
import { Queue } from '../../src/store/queue.ts';
import { localJournal, Runs } from '../../src/store/runs.ts';
import { tempDir } from '../support/git-repo.ts';

const job = { kind: 'label', label: 'agent', installationId: 1, number: 1, sender: 'maintainer' };
Object.assign(job, {
  repository: { id: 1, owner: 'example', name: 'double' },
  issue: { title: '', body: '' },
});

async function open(file = ':memory:') {
  const db = await openDatabase(file);
  const queue = new Queue(db);
  onTestFinished(() => queue.stop().then(() => db.destroy()));
  return { db, queue, runs: new Runs(db, queue) };
}

test('runs of a lane go in order and never overlap, while other lanes go on', async () => {
  const { queue, runs } = await open();
  const ids = [await runs.accept('1', job, 'a'), await runs.accept('2', job, 'a'), await runs.accept('3', job, 'b')];
  const events = [];
  const otherLaneRan = Promise.withResolvers();
  const handle = async (id) => {
    events.push(`start ${ids.indexOf(id)}`);
    if (id === ids[0]) await otherLaneRan.promise;
    events.push(`end ${ids.indexOf(id)}`);
    if (id === ids[2]) otherLaneRan.resolve();
  };
  queue.work(3, handle, expect.unreachable);
  await queue.idle();
  expect(events).toEqual(['start 0', 'start 2', 'end 2', 'end 0', 'start 1', 'end 1']);
});

test('a run whose handler did not return is handed out again after a restart; one put off holds up its lane', async () => {
  const file = join(tempDir(), 'patchproof.db');
  const first = await open(file);
  const id = await first.runs.accept('1', job, 'a');
  const putOff = await first.runs.accept('2', job, 'b');
  await first.runs.accept('3', job, 'b');
  const handle = (runId) =>
    runId === putOff ? first.runs.postpone(runId, 60_000) : Promise.reject(new Error('stopped'));
  first.queue.work(2, handle, () => undefined);
  await first.queue.idle();
  await first.queue.stop();

  const second = await open(file);
  const handed = [];
  second.queue.work(1, async (runId) => void handed.push(runId), expect.unreachable);
  await second.queue.idle();
  expect(handed).toEqual([id]);
  expect(await second.runs.accept('1', job, 'a')).toBeUndefined();
});

test('a step is done once, and a message is stored with its patch or not at all', async () => {
  const journal = await localJournal((await open()).db);
  expect(await journal.step('one', z.null(), async () => null)).toBeNull();
  expect(await journal.step('one', z.null(), expect.unreachable)).toBeNull();

  await journal.append('coder', 0, 'first', { patch: Buffer.from([0xff]) });
  await expect(journal.append('coder', 0, 'rewritten', { patch: Buffer.from('again') })).rejects.toThrow('UNIQUE');
  await expect(journal.append('coder', 1, 'second', { patch: { not: 'bytes' } })).rejects.toThrow();
  expect(await journal.messages('coder', z.string())).toEqual(['first']);
  expect(await journal.patches('coder')).toEqual([Buffer.from([0xff])]);
});

test('a damaged database, or one from a newer version, is refused and left as it is', async () => {
  const damaged = join(tempDir(), 'damaged.db');
  writeFileSync(damaged, 'not a database, but somebody may want it back');
  await expect(openDatabase(damaged)).rejects.toThrow('cannot be opened');
  expect(readFileSync(damaged, 'utf8')).toContain('somebody may want it back');

  const newer = join(tempDir(), 'newer.db');
  await (await open(newer)).db
    .insertInto('kysely_migration')
    .values({ name: '999-later', timestamp: '9999' })
    .execute();
  await expect(openDatabase(newer)).rejects.toMatchObject({ remedy: expect.stringContaining('newer version') });
});
