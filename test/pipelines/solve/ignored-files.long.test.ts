import { expect, test } from 'vitest';
import { bash, create, replace, together } from '../../../testkit/model/replies.ts';
import { startApp } from '../../support/app.ts';
import { addTest, finishing, fix, plan, reproduced, solution, submitReview } from '../../support/scripts.ts';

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

test('a file that was left out is still named after subtasks are merged and a fixer commits', async () => {
  const app = await startApp({ files: { '.gitignore': '*.log\n' } });
  const subtasks = [
    { id: 'sign', title: 'Drop Math.abs', files: ['double.js', 'test/**'], dependsOn: [] },
    { id: 'docs', title: 'Describe it', files: ['NOTES.md'], dependsOn: [] },
  ];
  const capped = 'Math.min(n * 2, 10)';
  const code = (when, ...edits) => app.model.script({ coder: [together(...edits), ...finishing()] }, { when });
  code('Your subtask is sign', addTest, replace('double.js', 'Math.abs(n) * 2', capped), create('sign.log', 'x\n'));
  code('Your subtask is docs', create('NOTES.md', 'Keeps the sign.\n'), create('docs.log', 'x\n'));
  code('<findings>', replace('double.js', capped, 'n * 2'), create('fixer.log', 'x\n'));
  await app.solve({ planner: [plan({ subtasks })], reviewer: [submitReview(reproduced()), submitReview()] });

  expect(await app.repo.git('show', 'patchproof/issue-1:double.js')).not.toContain(capped);
  const named = app.evidence().match(/\w+\.log(?=`: The coder created this file)/g);
  expect(named.sort()).toEqual(['docs.log', 'fixer.log', 'sign.log']);
});
