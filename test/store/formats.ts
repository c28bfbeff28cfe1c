import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { spend } from '../../src/agent/budget.ts';
import { Transcript } from '../../src/agent/transcript.ts';
import { Journal } from '../../src/store/journal.ts';
import { MIGRATION_NAMES } from '../../src/store/migrations.ts';
import { inspectDatabase } from '../../src/store/store.ts';
import { evidence } from '../../src/verify/evidence.ts';
import { assignment } from '../../src/worker/assignment.ts';
import { recall } from '../../src/worker/records.ts';
import { jobIn, openTestStore, workWith } from '../support/stores.ts';

/** The dumps are of real runs, made by script/store-sample.ts. `restore` loads one, and gives the settings to open it. */
export function storedFormats(file, restore) {
  const opened = async (format) => {
    const path = join(import.meta.dirname, '../../fixtures/stores', format, file);
    const settings = await restore(path);
    const store = await openTestStore(settings);
    expect(await inspectDatabase(settings)).toContain('up to date');
    return store;
  };

  test.each(MIGRATION_NAMES)(
    'a database in the format %s is migrated, and its finished work is still read',
    async (format) => {
      const { db, runs, records, memories } = await opened(format);
      const done = await db
        .selectFrom('runs')
        .selectAll()
        .where('reason', '=', '#2 is proven')
        .executeTakeFirstOrThrow();
      const [job, journal] = [await runs.jobOf(done.id), new Journal(db, done.id)];
      const { verdict, runs: checks } = await journal.result('coder:verify:2', evidence);
      expect(verdict).toBe('proven');
      expect(await journal.log(checks.at(-1).logDigest)).toContain('doubles');
      expect((await Transcript.load(journal, 'coder')).messages({ thinking: true }).length).toBeGreaterThan(10);
      expect(String(await journal.patches('coder'))).toContain('negative.test.js');
      expect((await journal.charges(spend)).length).toBeGreaterThan(5);

      const errand = { records, run: { job } };
      expect(await recall(errand, 2, 'work')).toMatchObject({ plan: { goal: 'double keeps the sign' } });
      expect(await recall(errand, 2, 'review')).toMatchObject({ findings: [{}] });
      expect(JSON.stringify(await memories.all(job.repository.id, z.unknown()))).toContain('Keep functions small');
    },
  );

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
