import { expect, test } from 'vitest';
import { call, create, replace, together, view } from '../../testkit/model/replies.ts';

import { samplePng } from '../../testkit/png.ts';
import { startApp } from '../support/app.ts';
import { addTest, FIXED, finishing, held, ISSUE, NEW_TEST, plan, submitReview, testOf } from '../support/scripts.ts';

const ask = (question) => call('ask', { question });
const cost = (text) => Number(/for (\d+) model calls/.exec(text)[1]);

test('pictures and references reach every role, and the description and cost follow the whole change', async () => {
  const [shot, remark, older, logo, hidden] = [1, 2, 3, 4, 5].map((shade) => samplePng(64, 48, shade));
  const app = await startApp({ files: { 'logo.jpg': logo }, refusals: [/404 GET .*issues\/99/] });
  const { repo, model, github } = app;
  github.advanceClock(-60_000);
  await repo.openIssue({ title: 'Signs matter', body: `Zero has none. ![](${repo.attach(older)}) See #77.` });
  await repo.comment(1, 'Keep minus zero.');
  const svg = repo.attach(Buffer.from('<svg/>'));
  const pictures = `<img src="${repo.attach(shot)}"> ![](${svg}) <!-- ![](${repo.attach(hidden)}) --> ![](${github.url}/login.png)`;
  await repo.openIssue({ ...ISSUE, body: `${ISSUE.body} As in #1 and #99.\n\n${pictures}` });
  await repo.comment(2, `![](${repo.attach(remark)})`, { by: 'reporter' });
  github.advanceClock(60_000);
  model.script({
    planner: [view('logo.jpg'), plan()],
    coder: [
      together(addTest, replace('double.js', 'Math.abs(n) * 2', 'n * 3')),
      ...finishing(),
      replace('double.js', '* 3', '* 2'),
      ...finishing({ title: 'Correct the factor', summary: 'Changed `3` to `2`.' }),
    ],
    reviewer: [submitReview()],
  });
  await repo.label(2, 'agent');
  await app.settled();

  for (const role of ['planner', 'examiner', 'coder', 'reviewer']) {
    const [{ images, task }] = model.requestsOf(role);
    expect(images, role).toEqual([shot, remark, older]);
    expect(task).toMatch(/<reference number="1" kind="issue" state="open">\nSigns matter[^<]*Keep minus zero/);
    expect(task).toMatch(/#99 could not be read[\s\S]*could not be read: it is not a PNG/);
  }
  expect(model.requestsOf('planner')[1].images.at(-1)).toEqual(logo);
  expect(model.requestsOf('coder')[0].task).toContain('<file path="double.js">\nexport function double');
  expect(github.requests.filter(({ path }) => /login\.png|issues\/77/.test(path))).toEqual([]);
  const [notice, ...others] = app.posts(2, 'notice');
  expect(others).toEqual([]);
  for (const name of ['#99', svg, 'login.png']) expect(notice.body).toContain(name);

  const [pull] = repo.pulls;
  expect(pull.title).toBe('Keep the sign when doubling');
  expect(pull.body).toMatch(/Math\.abs dropped the sign\.$/);
  expect(pull.reviews[0].body).toMatch(/-->\n+> Read the change\./);
  expect(cost(app.evidence(3))).toBe(model.requests.length);

  pull.body += '\r\n\r\nShip on Friday.';
  model.script({
    coder: [
      create('test/zero.test.js', testOf('doubles 0', 0, 0)),
      ...finishing({ title: 'Test zero', summary: 'Keeps the sign, of zero too.', whole: true }),
    ],
    reviewer: [submitReview()],
  });
  await app.say(3, '/agent retry Test zero too.');
  expect(model.requestsOf('coder').at(-1).task).toContain('<description>\nMath.abs dropped the sign.');
  expect(pull.body).toMatch(/evidence\._\n\nKeeps the sign, of zero too\.\n\nShip on Friday\.$/);
  expect(pull.title).toBe('Keep the sign when doubling');
  expect(cost(app.evidence(3))).toBe(model.requests.length);

  model.script({ reviewer: [submitReview()] });
  await repo.push(pull.head.ref, { 'test/one.test.js': testOf('doubles 1', 1, 2) });
  await app.settled();
  expect(pull.body).toMatch(/Someone has pushed since[\s\S]*> Read the change\.[\s\S]*Ship on Friday/);
  expect(app.posts(3, 'notice unread')).toHaveLength(1);
  expect(cost(app.evidence(3))).toBe(model.requests.length);
});

test('a picture that the API cannot process does not end the run', async () => {
  const app = await startApp({ repository: { private: false }, refusals: [/Could not process image/] });
  const cut = app.repo.attach(samplePng().subarray(0, -16));
  await app.solve({ planner: [ask('Which sign?')] }, { body: `![](${cut})` });
  expect(app.model.requestsOf('planner')[0].task).toContain('Not shown');
  expect(app.posts(1).filter(({ body }) => body.includes('Which sign?'))).toHaveLength(1);
  expect(app.posts(1, 'notice unread')[0].body).toContain('could not process');
});

test('a review knows the discussion and the commits, shows progress, and is brief about a README', async () => {
  const app = await startApp();
  const { repo, model } = app;
  const shot = samplePng();
  const reviewing = held(submitReview());
  model.script({ reviewer: [reviewing.reply, submitReview(), submitReview()] });
  await repo.push('sign', { ...FIXED, ...NEW_TEST }, { message: 'Keep the sign\n\nCallers rely on it.' });
  await repo.openPull({ head: 'sign', title: 'Keep the sign', body: `![](${repo.attach(shot)})` });
  const first = await reviewing.reached;
  expect(first.images).toEqual([shot]);
  expect(first.task).toMatch(/<commit_messages>\n\w+ Keep the sign\n\nCallers rely on it\./);
  await expect.poll(() => repo.checkRuns[0].output.title, { timeout: 60_000 }).toBe('Reviewing the change');
  expect(repo.checkRuns[0]).toMatchObject({
    status: 'in_progress',
    output: { summary: expect.stringContaining('2 passed') },
  });
  reviewing.release();
  await app.settled();
  await repo.comment(1, 'Strings are out of scope.');
  await app.say(1, '/agent review');
  expect(model.requestsOf('reviewer')[1].task).toMatch(/maintainer="true">\nStrings are out of scope/);

  await repo.push('readme', { 'README.md': 'Doubles.\n' });
  await repo.openPull({ head: 'readme', title: 'Add a README' });
  await app.settled();
  const { reviews, comments } = repo.pulls[1];
  expect([reviews.length, comments.length]).toEqual([0, 1]);
  expect(comments[0].body).toContain('> Read the change.');
  expect(comments[0].body.length).toBeLessThan(500);
  expect(repo.checkRuns.at(-1).conclusion).toBe('success');
});
