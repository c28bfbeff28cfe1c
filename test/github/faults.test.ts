import nock from 'nock';
import { pino } from 'pino';
import { ProbotOctokit } from 'probot';
import { afterEach, expect, test } from 'vitest';
import { z } from 'zod';
import { describeFault, remedyForFault } from '../../src/github/faults.ts';
import { PermissionUnknown, senderCanWrite } from '../../src/github/repository.ts';
import { readOwnThreads } from '../../src/github/threads.ts';

const HOST = 'https://github.invalid';
const off = { enabled: false };
const Client = ProbotOctokit.defaults((options) => ({ ...options, throttle: off, retry: off }));
const octokit = new Client({ baseUrl: HOST, auth: { token: 'made-up' }, log: pino({ level: 'silent' }) });
const repo = { octokit, at: { owner: 'o', repo: 'r' }, bot: 'app[bot]' };
afterEach(() => nock.cleanAll());

const invalid = (...errors) => ({ message: 'Validation Failed', errors, documentation_url: 'https://docs.invalid' });

test.each([
  [422, invalid({ resource: 'PullRequest', field: 'base', code: 'invalid' }), ': Validation Failed: base (invalid)'],
  [422, invalid({ code: 'custom', message: 'No commits.' }, 7), ': Validation Failed: No commits'],
  [422, invalid('lock prevents review'), ': Validation Failed: lock prevents review', /Unlock/],
  [403, { message: 'The issue is locked.' }, ': The issue is locked', /Unlock/],
  [403, { message: 'Forbidden' }, ': Forbidden', /permissions/],
  [404, { message: 'Not Found' }, ': Not Found', /still exist/],
  [502, '<html><body>Bad gateway</body></html>', '', /Wait/],
  [500, { trace: { id: 1 } }, '', /Wait/],
])('%i %j is one plain sentence', async (status, body, words, remedy = /^$/) => {
  nock(HOST).get('/repos/o/r').reply(status, body);
  const error = await octokit.rest.repos.get(repo.at).catch((thrown) => thrown);
  expect(describeFault(error)).toBe(`GitHub answered ${status}${words}.`);
  expect(remedyForFault(error) ?? '').toMatch(remedy);
});

test.each([
  [{ data: { repository: null } }, "GitHub's answer about review threads was not in the expected form."],
  [{}, "GitHub's answer about review threads was not in the expected form."],
  [{ errors: [{ type: 'FORBIDDEN', message: 'Not accessible' }] }, 'GitHub refused a request: Not accessible.'],
])("GraphQL's %j is one plain sentence", async (body, expected) => {
  nock(HOST).post('/graphql').reply(200, body);
  expect(await readOwnThreads(repo, 1).catch(describeFault)).toBe(expected);
});

test('no validation dump is passed on', () => {
  expect(describeFault(z.string().safeParse(1).error)).toMatch(/^[\w ]+\.$/);
});

test("a sender's permission is denied only if GitHub says so", async () => {
  const ask = (status, body) => {
    nock(HOST).get('/repos/o/r/collaborators/someone/permission').reply(status, body);
    return senderCanWrite(repo, 'someone');
  };
  expect(await ask(200, { permission: 'read' })).toBe(false);
  expect(await ask(404, { message: 'someone is not a user' })).toBe(false);
  for (const status of [200, 404, 422]) await expect(ask(status, { message: 'No' })).rejects.toThrow(PermissionUnknown);
  await expect(ask(502, {})).rejects.toMatchObject({ status: 502 });
});
