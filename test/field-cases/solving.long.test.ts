import { expect, test } from 'vitest';
import { bash, call, create, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, finishing, fix, ISSUE, plan, solution, testOf } from '../support/scripts.ts';

const ask = call('ask', { question: 'Which number?' });
const packageWith = (scripts) => JSON.stringify({ type: 'module', scripts });

test('ref-collision, git-hooks, junk-files and draft-unavailable, in one awkward repository', async () => {
  const failingHook = '#!/bin/sh\nexit 1\n';
  const litter =
    'mkdir -p coverage lib/__pycache__ reports; touch coverage/a lib/__pycache__/a.pyc junit.xml reports/$(date +%N).json';
  const app = await startApp({
    files: {
      'package.json': packageWith({ prepare: 'sh hooks/install', test: 'sh litter.sh; node --test' }),
      'litter.sh': litter,
      'hooks/install': 'chmod +x hooks/pre-*; git config core.hooksPath hooks || true\n',
      'hooks/pre-commit': failingHook,
      'hooks/pre-push': failingHook,
    },
    repository: { drafts: false },
    refusals: [/Draft pull requests are not supported/],
  });
  const { repo, model } = app;
  const { commit: theirs } = await repo.push('patchproof', { 'mine.txt': 'a branch of the user' });
  const blocked = { blocked: 'One question is open.' };
  const coder = [together(addTest, fix, create('scratch.js', '1;\n'), bash('npm test')), ...finishing(blocked)];
  await app.solve(solution({ coder }));

  const branch = 'patchproof-issue-1';
  const changed = async () => (await repo.git('diff', '--name-only', `main...${branch}`)).trim().split('\n');
  expect(repo.pulls).toMatchObject([
    { head: { ref: branch }, draft: false, title: expect.stringMatching(/^\[Not ready\] /) },
  ]);
  expect((await repo.git('rev-parse', 'patchproof')).trim()).toBe(theirs);
  expect(await changed()).toEqual(['double.js', 'scratch.js', 'test/negative.test.js']);
  expect(app.evidence()).toMatch(/`scratch\.js`: This looks like a scratch file[\s\S]*added `scratch\.js`/);

  model.script({ coder: [bash('rm scratch.js'), ...finishing()] });
  await app.say(2, '/agent retry');
  expect(await changed()).toEqual(['double.js', 'test/negative.test.js']);
  expect(repo.pulls).toMatchObject([{ title: 'Keep the sign when doubling' }]);
});

test('a Chinese issue in a Chinese repository keeps every name, and each role is told to answer in its language', async () => {
  const app = await startApp({
    files: { '.github/agent.yml': 'label：交给 Agent\n' },
    repository: { defaultBranch: '主干' },
  });
  const { repo, model } = app;
  const path = 'test/负数 测试.test.js';
  const words = {
    title: '翻倍时保留符号。',
    summary: '去掉了 Math.abs。',
    covers: [{ criterion: '负二得负四', tests: ['负数也翻倍'] }],
  };
  await app.solve(
    solution({
      planner: [plan({ goal: '翻倍时保留符号', acceptance: ['负二得负四'] })],
      coder: [together(create(path, testOf('负数也翻倍', -2, -4)), fix), ...finishing(words)],
    }),
    { title: '负数翻倍后丢了符号', body: '`double(-2)` 得到 4。', labels: ['交给ＡＧＥＮＴ'] },
  );

  expect(repo.pulls).toMatchObject([{ draft: false, title: '翻倍时保留符号', base: { ref: '主干' } }]);
  expect(await repo.git('log', '-1', '--format=%s', repo.pull(2).head.sha)).toContain('翻倍时保留符号');
  expect(app.status()).toContain('负二得负四');
  expect(app.evidence()).toContain(`\`负数也翻倍\` in \`${path}\``);
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*去掉了 Math\.abs。/);
  expect(app.evidence()).toContain('负二得负四: `负数也翻倍`');
  for (const role of ['planner', 'coder', 'reviewer']) {
    const [{ task, body }] = model.requestsOf(role);
    expect(task).toContain('负数翻倍后丢了符号');
    expect(JSON.stringify(body.system)).toContain('language');
  }
});

test('what an outsider edits after the label never reaches the model, until a maintainer takes it over', async () => {
  const app = await startApp();
  const { repo, model, github } = app;
  const by = { by: 'outsider' };
  const retry = async () => {
    github.advanceClock(2000);
    model.script({ planner: [ask] });
    await app.say(1, '/agent retry');
    return model.requests.at(-1).task;
  };
  // The server's clock is then never behind GitHub's.
  github.advanceClock(-60_000);
  await repo.openIssue({ ...ISSUE, body: `${ISSUE.body}<!-- HIDDEN --> ![HIDDEN](a.png)`, ...by });
  await repo.comment(1, 'An untouched remark.', by);
  const { commentId } = await repo.comment(1, 'A harmless remark.', by);
  github.advanceClock(2000);
  const before = async () => {
    github.advanceClock(2000);
    await repo.editIssue(1, { title: 'EDITED title', body: 'EDITED body', ...by });
    await repo.editComment(commentId, 'EDITED remark', by);
  };
  github.fault('git fetch', { before });
  model.script({ planner: [ask] });
  await repo.label(1, 'agent');
  await app.settled();

  for (const task of [model.requests[0].task, await retry()]) {
    expect(task).toMatch(/double loses the sign[\s\S]*gives 4[\s\S]*An untouched remark/);
    expect(task).not.toMatch(/EDITED|HIDDEN/);
  }
  expect(app.posts(1, 'notice').filter(({ body }) => body.includes('not use that edit'))).toHaveLength(1);

  await repo.editIssue(1, { title: 'EDITED title.', body: 'EDITED body\n\n- [x] ticked by a maintainer' });
  expect(await retry()).not.toContain('EDITED');

  await repo.unlabel(1, 'agent');
  model.script({ planner: [ask] });
  await repo.label(1, 'agent');
  await app.settled();
  expect(model.requests.at(-1).task).toMatch(/EDITED title[\s\S]*EDITED remark/);

  await repo.editIssue(1, { body: "A maintainer's body" });
  expect(await retry()).toMatch(/EDITED title\.\s+A maintainer's body/);
});

test('config-leak: one process gives a second repository nothing of the first', async () => {
  const config = 'model: claude-sonnet-5-5\nlabel: robot\n';
  const app = await startApp({ files: { '.github/agent.yml': config, 'AGENTS.md': 'A rule of the first.' } });
  await app.solve({ planner: [ask] }, { labels: ['robot'] });
  const second = await app.github.addRepository('example/second', { collaborators: { maintainer: 'maintain' } });
  await second.push('main', { 'a.js': '1;\n' });
  app.model.script({ planner: [ask] });
  await second.openIssue({ ...ISSUE, labels: ['agent'] });
  await app.settled();
  const seen = app.model.requests.map(({ body }) => [
    body.model,
    JSON.stringify(body).includes('A rule of the first.'),
  ]);
  expect(seen).toEqual([
    ['claude-sonnet-5-5', true],
    ['claude-opus-5-5', false],
  ]);
});
