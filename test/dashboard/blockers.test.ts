import { expect, test } from 'vitest';
import { NO_REVIEW } from '../../src/review/record.ts';
import { makeEvidence, makeJob, startBoard, words } from './board.ts';

test("a reproduced blocker leads in the list of runs and on the run's page", async () => {
  const board = await startBoard();
  const run = await board.addRun(makeJob());
  const evidence = makeEvidence('text', { verdict: 'proven' });
  const { commit } = evidence.head;
  const blocker = {
    ...{ id: '1', commit, path: 'a.js', line: 1, severity: 'blocker', title: 'Capped', body: '' },
    ...{ state: 'open', inline: true, anchor: { above: '', lines: [], below: '' } },
    proof: { tests: ['doubles 100'], command: 'npm test', output: '', passes: 'on the base' },
  };
  const review = { review: { ...NO_REVIEW, commit, findings: [blocker] }, read: true, fresh: [] };
  for (const [name, result] of Object.entries({ verify: evidence, review, blockers: 1 }))
    await run.journal.step(name, { parse: (value) => value }, async () => result);
  await board.runs.end(run.id, { ending: 'done', reason: 'It ended.', verdict: 'proven' });

  expect(words((await board.get('/dashboard')).text)).toContain('Done Blocker open');
  const { text } = await board.get(run.path);
  expect(text).toMatch(/class="notice row spread red"><strong>Blocker open: the review reproduced 1 blocker/);
  expect(text).not.toMatch(/Proven|(notice|badge)[^"]* green/);
});
