import { expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { BREAKING, finding, ISSUE, submitReview } from '../support/scripts.ts';

const CONFIG = '.github/agent.yml';
const QUICK = 'setup: false\nchecks: [{ name: lint, run: "true" }]\n';

test('config-invalid: a change that breaks the file is told, the fault is posted once, and a fixing change gets through', async () => {
  const valid = `${QUICK}gate: strict\nreview: { writers: verify }\n`;
  const broken = `${valid}protected: ["src/[a"]\n`;
  const app = await startApp({ files: { [CONFIG]: valid } });
  const { repo } = app;
  const open = async (branch, files, options = {}) => {
    await repo.push(branch, files, options);
    await repo.openPull({ head: branch });
    await app.settled();
    return repo.checkRuns.at(-1).conclusion;
  };
  const start = (await repo.git('rev-parse', 'main')).trim();

  expect(await open('breaks', { [CONFIG]: broken })).toBe('action_required');
  expect(app.evidence(1)).toMatch(/verdict=flagged[\s\S]*`\.github\/agent\.yml:5`: Once merged.*unclosed bracket/);

  await repo.push('main', { [CONFIG]: broken });
  expect(await open('older', { 'a.js': '1;\n' }, { onto: start })).toBe('action_required');
  await repo.push('older', { 'a.js': '2;\n' });
  await repo.openIssue({ ...ISSUE, labels: ['bug', 'agent'] });
  await app.say(3, '/agent retry');
  for (const number of [2, 3]) {
    expect(app.posts(number)).toMatchObject([
      { body: expect.stringMatching(/agent\.yml:5: protected.*unclosed bracket/) },
    ]);
  }

  expect(await open('fixes', { [CONFIG]: 'checks: [{ name: own, run: exit 1 }]\n' })).toBe('success');
  expect(app.evidence(4)).not.toContain('exit 1');
});

test('huge-diff: 301 small files are all read, and a file of 25,000 lines is named as not read', async () => {
  const app = await startApp({ files: { [CONFIG]: QUICK } });
  const { repo, model } = app;
  await repo.push('many', Object.fromEntries(Array.from({ length: 301 }, (_, at) => [`lib/f${at}.js`, `${at};\n`])));
  model.script({ reviewer: Array(6).fill(submitReview()) });
  await repo.openPull({ head: 'many' });
  await app.settled();
  expect(app.evidence(1)).toContain('Read 301 changed files');

  await repo.push('long', { 'huge.js': 'callSomething();\n'.repeat(25_000) });
  await repo.openPull({ head: 'long' });
  await app.settled();
  expect(app.evidence(2)).toContain('`huge.js`: too large');
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['success', 'neutral']);
});

test("fork-pr: a fork's branch is read from its own ref, and a retry leaves the branch of that name here alone", async () => {
  const app = await startApp({ files: { [CONFIG]: QUICK } });
  const { repo, model, github } = app;
  const fork = await github.fork(repo, 'outsider');
  const { commit: ours } = await repo.push('fix-1', { 'namesake.js': '1;\n' });
  const { commit } = await fork.push('fix-1', BREAKING, { by: 'outsider' });
  model.script({ reviewer: [submitReview(finding()), submitReview()] });
  await repo.openPull({ head: 'outsider:fix-1', by: 'outsider' });
  await app.settled();
  const refs = () => Promise.all([repo, fork].map((one) => one.git('for-each-ref')));
  const before = await refs();
  await app.say(1, '/agent retry');

  expect(await refs()).toEqual(before);
  expect(app.posts(1, 'notice')).toMatchObject([{ body: expect.stringContaining('cannot push to a fork') }]);
  expect(model.requestsOf('reviewer')).toHaveLength(2);
  for (const { task } of model.requests)
    expect([task.includes('Math.min'), task.includes('namesake')]).toEqual([true, false]);
  expect(app.evidence(1)).toContain(`commit=${commit}`);
  expect((await repo.git('rev-parse', 'fix-1')).trim()).toBe(ours);
});

test('comment-size and fence-break: 200 KB of output ends in its failure, inside a closed fence', async () => {
  const check = 'setup: false\nchecks: [{ name: lint, run: sh lint.sh }]\nreview: { writers: verify }\n';
  const app = await startApp({ files: { [CONFIG]: check, 'lint.sh': 'true\n' } });
  const noisy =
    "yes '``` @someone ````' | head -c 200000; printf '\\n\\033[31mthe real error\\033[0m\\007\\n'; exit 1\n";
  await app.repo.push('topic', { 'lint.sh': noisy });
  await app.repo.openPull({ head: 'topic' });
  await app.settled();
  expect(app.evidence(1)).toMatch(
    /^<!-- patchproof:evidence verdict=failed[\s\S]*\n`{5}text\n\[… earlier output left out/,
  );
  expect(app.evidence(1)).toContain('\nthe real error\n`````\n');
});
