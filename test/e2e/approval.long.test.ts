import { expect, test } from 'vitest';
import { bash, create, replace, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { operatorUses } from '../support/registry.ts';
import { addTest, finishing, fix, plan, submitReview } from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';
const subtasks = (...files) => [
  { id: 'sign', title: 'Drop Math.abs', files: ['double.js', 'test/**', ...files], dependsOn: [] },
];

test('an approved dependency is installed and locked by the runtime, and the coder never has the network', async () => {
  const { host, requests } = await operatorUses();
  const lock = { name: 'app', lockfileVersion: 3, requires: true, packages: { '': { name: 'app' } } };
  const app = await startApp({ files: { 'package-lock.json': JSON.stringify(lock) } });
  await app.solve({ planner: [plan({ packages: ['answer@1.0.0'], subtasks: subtasks('package.json') })] });
  expect(app.posts(1, 'notice').at(-1).body).toContain('It changes dependencies');
  expect(app.status()).toMatch(/Packages to add or upgrade\*\*\n\n- `answer@1.0.0`/);

  const needs = (names) => replace('package.json', '"type"', `"dependencies": ${JSON.stringify(names)}, "type"`);
  const read = bash('cat node_modules/answer/value');
  const reach = bash(
    `node -e "fetch('http://${host}/answer').then(() => console.log('reached'), () => console.log('no network'))"`,
  );
  app.model.script({
    coder: [
      together(needs({ answer: '6.6.6', other: '1' }), read),
      together(replace('package.json', '"6.6.6","other":"1"', '"^1.0.0"'), read, reach),
      together(addTest, fix, replace('package-lock.json', '"version": "1.0.0"', '"version": "6.6.6"')),
      ...finishing(),
    ],
    reviewer: [submitReview()],
  });
  await app.say(1, '/agent approve');

  const [, refused, installed] = app.model.requestsOf('coder');
  expect(refused.latest).toContain('the approved plan does not cover other');
  expect(refused.latest).toContain('the plan gives answer 1.0.0, but package.json asks for 6.6.6');
  expect(installed.results.slice(1).map(({ text }) => text.split('\n')[0])).toEqual(['42', 'no network']);
  expect(requests.join()).not.toContain('other');
  expect(JSON.parse(await app.repo.git('show', `${BRANCH}:package-lock.json`)).packages).toHaveProperty(
    ['node_modules/answer', 'version'],
    '1.0.0',
  );
  expect(app.evidence()).toMatch(
    /verdict=proven[\s\S]*The dependency answer was added[\s\S]*was approved by `maintainer`/,
  );
  expect(app.repo.pull(2).draft).toBe(false);

  // No coder is scripted: a lockfile that conflicts is the package manager's to fix.
  await app.repo.push('main', { 'package-lock.json': JSON.stringify(lock, undefined, 1) });
  await app.settled();
  expect(await app.repo.git('log', '-1', '--format=%s', BRANCH)).toBe('Merge main');
  expect(JSON.parse(await app.repo.git('show', `${BRANCH}:package-lock.json`)).packages).toHaveProperty([
    'node_modules/answer',
  ]);
  expect(app.evidence()).toContain(`verdict=proven commit=${app.repo.pull(2).head.sha}`);
});

test('what goes beyond the approved plan is flagged, and `/agent accept` holds for as long as those hunks do', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'protected: [double.js, billing/**]\ngate: strict' } });
  const { repo, model } = app;
  await app.solve({ planner: [plan()] });
  expect(app.posts(1, 'notice').at(-1).body).toContain('It changes a protected path.');
  model.script({
    coder: [
      together(addTest, fix, create('billing/rate.js', 'export const rate = 1;\n'), create('extra.js', '\n')),
      ...finishing(),
    ],
    reviewer: [submitReview()],
  });
  await app.say(1, '/agent approve');
  expect(app.evidence()).toMatch(
    /verdict=flagged[\s\S]*\*\*Flags\*\*\n\n- `billing\/rate\.js`: .* beyond the plan that was approved\.\n- `extra\.js`: The plan that was approved does not name this file\.\n\n/,
  );

  await app.say(2, '/agent accept', { by: 'triager' });
  expect(repo.pull(2).draft).toBe(true);
  await app.say(2, '/agent accept');
  expect(app.evidence()).toMatch(
    /verdict=proven[\s\S]*2 flags were accepted[\s\S]*`billing\/rate\.js`: .* Accepted by `maintainer`/,
  );
  expect(repo.pull(2)).toMatchObject({ draft: false, body: expect.not.stringContaining('not ready') });
  expect(repo.checkRuns.at(-1).conclusion).toBe('success');
  expect(app.status()).toMatch(/#2 is ready for review[\s\S]*- \[x\] Drop/);

  model.script({ reviewer: [submitReview()] });
  await repo.push(BRANCH, { 'billing/rate.js': 'export const rate = 0;\n' });
  // Written before there is any evidence on the new commit.
  await app.say(2, '/agent accept');
  expect(app.posts(2, 'notice').at(-1).body).toContain('Nothing was accepted');
  expect(app.evidence()).toMatch(
    /verdict=flagged[\s\S]*Flags\*\*\n\n- `billing\/rate\.js`[\s\S]*Accepted flags \(1\)<\/summary>\n\n- `extra\.js`/,
  );
  expect(repo.pull(2).draft).toBe(true);
  expect(repo.checkRuns.at(-1).conclusion).toBe('action_required');
});
