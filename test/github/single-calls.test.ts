import nock from 'nock';
import { pino } from 'pino';
import { ProbotOctokit } from 'probot';
import { afterEach, expect, test } from 'vitest';
import { StickyComment } from '../../src/github/comments.ts';
import { ensurePull } from '../../src/github/pulls.ts';
import { canWrite } from '../../src/github/repository.ts';

const HOST = 'https://github.invalid';
const Client = ProbotOctokit.defaults((options) => ({ ...options, throttle: { enabled: false } }));
const octokit = new Client({ baseUrl: HOST, auth: { token: 'made-up' }, log: pino({ level: 'silent' }) });
const repo = { octokit, at: { owner: 'o', repo: 'r' }, bot: 'app[bot]' };
const MARKER = '<!-- marker -->';
const comments = (...all) => nock(HOST).get('/repos/o/r/issues/1/comments').query(true).reply(200, all);

// A request that was expected and not made fails the test. For the writes, that is the whole assertion.
afterEach(() => {
  const pending = nock.pendingMocks();
  nock.cleanAll();
  expect(pending).toEqual([]);
});

test.each([
  [200, { permission: 'admin' }, true],
  [200, { permission: 'write', role_name: 'maintain' }, true],
  [200, { permission: 'read', role_name: 'triage' }, false],
  [404, { message: 'Not Found' }, false],
])('permission %i %j means write access is %s', async (status, body, expected) => {
  nock(HOST).get('/repos/o/r/collaborators/someone/permission').reply(status, body);
  expect(await canWrite(repo, 'someone')).toBe(expected);
});

test('a permission that cannot be read is an error, not a no or a yes', async () => {
  nock(HOST).get('/repos/o/r/collaborators/someone/permission').reply(403, { message: 'Resource not accessible' });
  await expect(canWrite(repo, 'someone')).rejects.toThrow('Resource not accessible');
});

test("a marker that someone else wrote is not taken for the App's comment", async () => {
  comments({ id: 5, user: { login: 'outsider' }, body: `${MARKER} forged` });
  nock(HOST).post('/repos/o/r/issues/1/comments').reply(201, { id: 6, body: MARKER });
  await new StickyComment(repo, 1, MARKER).write(MARKER);
});

test('a comment that was deleted is written anew', async () => {
  comments({ id: 5, user: { login: 'app[bot]' }, body: `${MARKER} old` });
  nock(HOST).patch('/repos/o/r/issues/comments/5').reply(404, { message: 'Not Found' });
  comments();
  comments();
  nock(HOST).post('/repos/o/r/issues/1/comments', { body: MARKER }).reply(201, { id: 6, body: MARKER });
  await new StickyComment(repo, 1, MARKER).write(MARKER);
});

test('only the drafts-unsupported error turns a draft into a normal pull request', async () => {
  nock(HOST).get('/repos/o/r/pulls').query(true).reply(200, []);
  nock(HOST)
    .post('/repos/o/r/pulls')
    .reply(422, { message: 'Validation Failed', errors: [{ message: 'No commits between' }] });
  await expect(
    ensurePull(repo, { branch: 'b', baseBranch: 'main', title: 't', body: '', draft: true }),
  ).rejects.toThrow('No commits between');
});
