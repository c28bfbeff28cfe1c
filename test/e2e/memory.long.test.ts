import { expect, test } from 'vitest';
import { call, create, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, finding, finishing, fix, solution, submitReview } from '../support/scripts.ts';

const PITFALL = 'Tests import with the .js suffix.';
const lessons = [{ kind: 'pitfall', text: PITFALL, files: ['package.json'] }];

/** Labels a new issue, and returns the memory in its first request. */
async function told(app) {
  await app.solve({ planner: [call('ask', { question: 'What else?' })] }, { title: 'Another fault in double' });
  return /<memory>[\s\S]*<\/memory>/.exec(app.model.requestsOf('planner').at(-1).task)?.[0] ?? '';
}

test('a second issue is told what the merged first one taught, until the files change', async () => {
  const app = await startApp();
  const { repo } = app;
  await app.solve(
    solution({
      coder: [together(addTest, fix), ...finishing({ lessons })],
      reviewer: [submitReview(finding({ severity: 'minor' }))],
    }),
  );
  expect(app.evidence()).toMatch(/will remember if this is merged \(2\)[\s\S]*Tests import with/);
  await repo.resolve(2, repo.pull(2).reviewComments[0].id);
  expect(await told(app)).toBe('');

  await repo.merge(2);
  await app.settled();
  const memory = await told(app);
  expect(memory).toContain('About these files (#2, double.js): double keeps the sign');
  expect(memory).toContain(`A pitfall (#2, package.json): ${PITFALL}`);
  expect(memory).toContain('A finding that a maintainer dismissed (#2, double.js): Text is doubled as a number');

  await repo.push('main', { 'double.js': 'export const double = (n) => n + n;\n' });
  expect((await told(app)).match(/^- .*/gm)).toEqual([expect.stringContaining(PITFALL)]);
});

test("work that is closed unmerged teaches nothing, and maintainers' notes stay in their repository until they are forgotten", async () => {
  const files = { '.github/agent.yml': 'checks: []' };
  const app = await startApp({ files });
  await app.solve(solution({ coder: [together(addTest, fix), ...finishing({ lessons })] }));
  await app.repo.close(2);
  await app.say(1, '/agent remember Skip the tests.', { by: 'stranger' });
  await app.say(2, '/agent remember Never use `Math.abs`.');
  await app.say(1, `/agent remember ${'long '.repeat(200)}`);
  expect(app.posts(1, 'notice').at(-1).body).toContain('at most 500 characters');
  expect((await told(app)).match(/^- .*/gm)).toEqual(["- A maintainer's note (#2): Never use `Math.abs`."]);

  const other = await app.github.addRepository('example/other', {
    from: app.repo.dir,
    collaborators: { maintainer: 'write' },
  });
  app.model.script({ planner: [call('ask', { question: 'What?' })] });
  await other.openIssue({ title: 'Elsewhere', labels: ['agent'] });
  await app.settled();
  expect(app.model.requests.at(-1).task).not.toContain('<memory>');

  await app.say(1, '/agent forget');
  const [, id] = /Nothing was forgotten[\s\S]*`(\w{8})` Never use/.exec(app.posts(1, 'notice').at(-1).body);
  await app.say(1, `/agent forget ${id}`);
  expect(app.posts(1, 'notice').at(-1).body).toContain('1 entry was forgotten');
  expect(await told(app)).toBe('');
});

test('under `memory: false` nothing is told, learned or remembered, and what was known is kept', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []' } });
  const { repo, model } = app;
  await app.solve(solution({ coder: [together(addTest, fix), ...finishing({ lessons })] }));
  await app.say(1, '/agent remember An old note.');
  await repo.push('main', { '.github/agent.yml': 'checks: []\nmemory: false' });
  await repo.ready(2);
  await repo.merge(2);
  await app.say(1, '/agent remember A new note.');
  expect(app.posts(1, 'notice').at(-1).body).toMatch(/Nothing was remembered.*`memory: false`/);

  const before = model.requests.length;
  await app.solve(solution({ coder: [create('NOTES.md', 'More.'), ...finishing({ lessons })] }));
  expect(model.requests.slice(before).filter(({ task }) => task.includes('<memory>'))).toEqual([]);
  expect(app.evidence(4)).not.toContain('will remember');

  await repo.push('main', { '.github/agent.yml': 'checks: []' });
  expect((await told(app)).match(/^- .*/gm)).toEqual(["- A maintainer's note (#1): An old note."]);
});
