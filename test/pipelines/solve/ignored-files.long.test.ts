import { expect, test } from 'vitest';
import { bash, create, together } from '../../../testkit/model/replies.ts';
import { startApp } from '../../support/app.ts';
import { addTest, finishing, fix, plan, solution } from '../../support/scripts.ts';

test('planned files are committed although git ignores them, and one that is left out is named', async () => {
  const app = await startApp({ files: { '.gitignore': '*.log\n.env\n' } });
  const files = ['double.js', 'test/**', 'test/data/made.log', '.env'];
  await app.solve(
    solution({
      planner: [plan({ subtasks: [{ id: 'sign', title: 'Drop Math.abs', files, dependsOn: [] }] })],
      coder: [
        together(create('test/data/input.log', '-2\n'), create('notes.log', 'x\n'), create('.env', 'A=1\n')),
        together(addTest, fix, bash('echo 1 > test/data/made.log; echo 1 > test/run.log')),
        ...finishing(),
      ],
    }),
  );

  const told = app.model.requestsOf('coder')[1].results.map(({ text }) => text.includes('will not be committed'));
  expect(told).toEqual([false, true, true]);
  const committed = (await app.repo.git('ls-tree', '-r', '--name-only', 'patchproof/issue-1')).split('\n');
  expect(committed.filter((path) => /\.(log|env)$/.test(path))).toEqual(['test/data/input.log', 'test/data/made.log']);
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*notes\.log[^\n]*git ignores it|git ignores it[^\n]*notes\.log/);
});
