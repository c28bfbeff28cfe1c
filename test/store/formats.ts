import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { spend } from '../../src/agent/budget.ts';
import { Transcript } from '../../src/agent/transcript.ts';
import { assignment, Records } from '../../src/jobs/records.ts';
import { memoryEntry } from '../../src/memory/entry.ts';
import { job } from '../../src/store/job.ts';
import { Journal } from '../../src/store/journal.ts';
import { MIGRATION_NAMES } from '../../src/store/migrations.ts';
import { inspectDatabase } from '../../src/store/store.ts';
import { startBoard } from '../dashboard/board.ts';
import { jobIn, openTestStore, sqlite, workWith } from '../support/stores.ts';

/** The dumps are of real runs, made by script/store-sample.ts. */
export const dumpOf = (format, file) => readFileSync(join(import.meta.dirname, '../../fixtures/stores', format, file));

export function restoreSqlite(dump) {
  const settings = sqlite();
  new Sqlite(join(settings.dataDir, 'patchproof.db')).exec(`begin; ${dump} commit;`).close();
  return settings;
}

/** A schema drops the keys that it does not know, so a renamed optional one would be lost with no error. */
const expectWhole = (read, stored) => expect({ value: read }).toMatchObject({ value: JSON.parse(stored) });

/** `restore` loads a dump, and gives the settings to open it. Steps are read in steps.long.test.ts. */
export function storedFormats(file, restore) {
  const opened = async (format) => {
    const settings = await restore(dumpOf(format, file));
    const store = await openTestStore(settings);
    expect(await inspectDatabase(settings)).toContain('up to date');
    const rows = async (table) => {
      const all = await store.db.selectFrom(table).selectAll().execute();
      expect(all, table).not.toEqual([]);
      return all;
    };
    return { ...store, rows };
  };

  test.each(MIGRATION_NAMES)(
    'a database in the format %s is migrated, and all that it holds is read',
    async (format) => {
      const { db, runs, records, memories, rows } = await opened(format);
      const journalOf = (row) => new Journal(db, row.run_id);
      const groups = async (table, keyOf) => Map.groupBy(await rows(table), keyOf).values();
      const inOrder = (all, key) => all.toSorted((one, other) => one[key] - other[key]);

      for (const run of await rows('runs')) expectWhole(await runs.jobOf(run.id), run.job);
      for (const { repository_id, number, kind, record } of await rows('pull_records')) {
        expectWhole(await new Records(records, repository_id).get(number, kind), record);
      }
      for (const { repository_id, id, entry } of await rows('memories')) {
        const all = await memories.all(repository_id, memoryEntry);
        expectWhole(
          all.find((one) => one.id === id),
          entry,
        );
      }
      for (const charges of await groups('charges', ({ run_id }) => run_id)) {
        const stored = inOrder(charges, 'id').map(({ charge }) => charge);
        expectWhole(await journalOf(charges[0]).charges(spend), `[${stored}]`);
      }
      const ofConversation = ({ run_id, conversation }) => `${run_id} ${conversation}`;
      for (const messages of await groups('messages', ofConversation)) {
        const transcript = await Transcript.load(journalOf(messages[0]), messages[0].conversation);
        const stored = inOrder(messages, 'position').flatMap(({ entry }) => JSON.parse(entry).content);
        expect(transcript.messages({ thinking: true }).flatMap(({ content }) => content)).toMatchObject(stored);
      }
      for (const row of await rows('patches')) {
        expect(String(await journalOf(row).patches(row.conversation))).toMatch(/^diff --git /);
      }
      for (const row of await rows('logs')) expect(await journalOf(row).log(row.digest)).toBe(row.log);
    },
  );

  test('the newest dump has a job of every kind', async () => {
    const { rows } = await opened(MIGRATION_NAMES.at(-1));
    const kinds = (await rows('runs')).map((run) => JSON.parse(run.job).kind);
    expect(new Set(kinds)).toEqual(new Set(job.options.map(({ shape }) => shape.kind.value)));
  });

  test.each(MIGRATION_NAMES)('each run of the format %s has its page, with its evidence', async (format) => {
    const store = await opened(format);
    const board = await startBoard({ store });
    for (const path of ['/dashboard', '/dashboard/memory', '/metrics'])
      expect((await board.get(path)).status).toBe(200);
    const judged = (await store.rows('steps')).filter(({ result }) => JSON.parse(result)?.verdict);
    expect(judged).not.toEqual([]);
    for (const { id } of await store.rows('runs')) {
      const { status, text } = await board.get(`/dashboard/runs/${id}`);
      expect(status).toBe(200);
      if (judged.some(({ run_id }) => run_id === id)) expect(text).toContain('<h2>Evidence</h2>');
    }
  });

  test.each(MIGRATION_NAMES)(
    'the unfinished runs of the format %s are handed out in order, with their steps',
    async (format) => {
      const store = await opened(format);
      const { id: delivery } = await store.db.selectFrom('deliveries').select('id').executeTakeFirstOrThrow();
      expect(await store.runs.accept(delivery, jobIn(1), 'a')).toBeUndefined();
      const handed = [];
      await workWith(store, 2, async ({ job, journal }) => {
        await journal.append('new', 0, 'a turn', { patch: Buffer.from('patch'), charge: { usd: 1 } });
        handed.push([job.kind, (await journal.result('assignment', assignment))?.task.body]);
      });
      await expect
        .poll(() => handed, { timeout: 30_000 })
        .toEqual([
          ['label', 'This one is never finished.'],
          ['command', undefined],
        ]);
    },
  );
}
