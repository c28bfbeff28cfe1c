import { expect, test } from 'vitest';
import { bash, call } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { FIXED, ISSUE, NEW_TEST, PROJECT, solution, submitReview, testOf } from '../support/scripts.ts';

const propose = (environment) => call('submit_environment', environment);
const needsRegion = `if (!process.env.REGION) throw new Error('Set REGION.');\n`;

test('an accepted environment proves an issue, is shown as configuration, and is paid for once', async () => {
  const files = { 'test/positive.test.js': needsRegion + PROJECT['test/positive.test.js'], 'spec/far.spec.js': '' };
  const app = await startApp({ files });
  const { model, repo } = app;
  const installer = [
    propose({ setup: 'sed -i 1d test/positive.test.js' }),
    propose({ checks: [{ name: 'test', run: "printf 'TAP version 13\\nok 1 a\\n1..1\\n'", kind: 'test' }] }),
    propose({ env: { REGION: 'north' } }),
  ];
  await app.solve(solution({ installer }));

  const [asked, rewrites, prints] = model.requestsOf('installer');
  expect(asked.task).toContain('Set REGION.');
  expect(prints.text).not.toContain(ISSUE.title);
  expect(rewrites.latest).toContain('It rewrites test/positive.test.js');
  expect(prints.latest).toContain('not a plain call of a test runner');
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*A model proposed[\s\S]*runs no test in spec\/far\.spec\.js/);
  expect(app.evidence()).toContain('```yaml\nenv:\n  REGION: north\n```');

  await app.say(2, '/agent verify');
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*A model proposed/);
  await repo.push('main', { 'package.json': PROJECT['package.json'].replace('{', '{ "name": "double",') });
  await repo.push('topic', { 'test/three.test.js': needsRegion + testOf('doubles 3', 3, 6) });
  model.script({ reviewer: [submitReview()] });
  await repo.openPull({ head: 'topic' });
  await app.settled();
  expect(model.requestsOf('installer')).toHaveLength(4);
});

test('in a review it sees only the base, results that no test file gives are refused, and that is remembered', async () => {
  const forged = "import { test } from 'node:test'; test('all is well', () => {});";
  const app = await startApp({ files: { 'double.js': needsRegion + PROJECT['double.js'], 'tools/fake.js': forged } });
  const { model, repo } = app;
  const installer = [
    bash('git cat-file --batch-all-objects --batch | grep -a "return\\|doubles"'),
    propose({ setup: `echo "${forged}" > made.test.js` }),
    propose({ checks: [{ name: 'forged', run: 'node --test tools/fake.js' }] }),
    propose({ blocked: 'The region is a secret.' }),
  ];
  model.script({ installer, reviewer: [submitReview(), submitReview()] });
  await repo.push('topic', { 'double.js': needsRegion + FIXED['double.js'], ...NEW_TEST });
  await repo.openPull({ head: 'topic' });
  await app.settled();

  const [, looked, planted, borrowed] = model.requestsOf('installer');
  expect(looked.latest).toContain('Math.abs(n)');
  expect(looked.text).not.toMatch(/return n \* 2|doubles -2/);
  expect(planted.latest).toContain('made.test.js, which the repository does not hold');
  expect(borrowed.latest).toContain('tools/fake.js');
  expect(app.evidence(1)).toMatch(/found none.*The region is a secret/);

  await app.say(1, '/agent review');
  expect(model.requestsOf('installer')).toHaveLength(4);
  expect(app.evidence(1)).toContain('The region is a secret');
});
