import { expect, test } from 'vitest';
import { makeJob, startBoard, words } from './board.ts';

test('a run that waits for a maintainer says so on each page, and keeps its stored name in the metrics', async () => {
  const board = await startBoard();
  const run = await board.addRun(makeJob(), { ending: 'parked' });
  for (const path of ['/dashboard', run.path]) {
    const shown = words((await board.get(path)).text);
    expect(shown).toContain('Waiting for you');
    expect(shown).not.toMatch(/parked/i);
  }
  expect((await board.get('/metrics')).text).toContain('patchproof_runs{state="parked"} 1');
});
