import { expect, test } from 'vitest';
import { createLogger } from '../../src/cli/logger.ts';
import { appCredentials, serverSettings } from '../../src/config/settings.ts';
import { createProbot, GitHubApp } from '../../src/github/client.ts';
import { RateLimited } from '../../src/github/rate-limits.ts';
import { NO_RETRY } from '../../src/github/retries.ts';
import { LeaseLost } from '../../src/store/lease.ts';
import { secondaryLimit } from '../../testkit/github/faults.ts';
import { standIns } from '../support/app.ts';

async function connect(refusals = []) {
  const { github, env } = await standIns({ refusals });
  const settings = serverSettings(env);
  const hosted = await github.addRepository('example/double');
  await hosted.openIssue({ title: 'An issue' });
  const app = await GitHubApp.connect(
    createProbot(appCredentials(env), settings, createLogger('silent', [])),
    settings,
  );
  const repoFor = (mayWrite, repository = hosted.state) =>
    app.repo({ installationId: hosted.state.installationId, repository }, mayWrite);
  const sent = (ending) => github.requests.filter(({ route }) => route.endsWith(ending));
  return { github, hosted, repoFor, sent };
}

const comment = ({ octokit, at }) => octokit.rest.issues.createComment({ ...at, issue_number: 1, body: 'Hello' });

test('a run that has lost its lease can neither write nor push; runs of a repository share a token', async () => {
  const { hosted, repoFor, sent } = await connect();
  await comment(repoFor());
  const stale = repoFor(() => Promise.reject(new LeaseLost()));
  await expect(comment(stale)).rejects.toThrow(LeaseLost);
  await expect(stale.remote(hosted.cloneUrl).token('write')).rejects.toThrow(LeaseLost);
  expect(hosted.issue(1).comments).toHaveLength(1);
  expect(sent('/access_tokens')).toHaveLength(1);
});

test('a short limit is waited out in place, but three times at most', async () => {
  const { github, repoFor, sent } = await connect();
  github.fault('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...secondaryLimit(0), times: 4 });
  await expect(comment(repoFor())).rejects.toThrow(RateLimited);
  await comment(repoFor());
  expect(sent('/comments').map(({ status }) => status)).toEqual([403, 403, 403, 403, 201]);
});

test('a 502 is tried again, unless the request creates something', async () => {
  const { github, repoFor, sent } = await connect();
  const { octokit, at } = repoFor();
  github.fault('GET /repos/{owner}/{repo}', { status: 502 });
  github.fault('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', { status: 502 });
  await octokit.rest.repos.get(at);
  await expect(comment({ octokit, at: { ...at, ...NO_RETRY } })).rejects.toMatchObject({ status: 502 });
  expect(sent('/{repo}').map(({ status }) => status)).toEqual([502, 200]);
  expect(sent('/comments')).toHaveLength(1);
});

test.each(['RATE_LIMITED', 'RATE_LIMIT'])("GraphQL's %s, which comes with a 200, is a rate limit", async (type) => {
  const { github, repoFor } = await connect();
  const rewrite = () => ({ errors: [{ type, message: 'API rate limit exceeded' }] });
  github.fault('POST /graphql', { rewrite });
  const { octokit, at } = repoFor();
  const query = '{ repository(owner: "example", name: "double") { issue(number: 1) { title } } }';
  await expect(octokit.graphql(query)).rejects.toThrow(RateLimited);
  await expect(octokit.rest.repos.get(at)).rejects.toThrow(RateLimited);
});

test('a token that is refused at first is asked for again', async () => {
  const { github, repoFor, sent } = await connect();
  github.fault('POST /app/installations/{installation_id}/access_tokens', { status: 422 });
  await comment(repoFor());
  expect(sent('/access_tokens').map(({ status }) => status)).toEqual([422, 201]);
});

test('a repository that is not found under the name in its job is found by its id', async () => {
  const { hosted, repoFor } = await connect([/404 GET .*former/]);
  await comment(repoFor());
  const renamed = repoFor(undefined, { ...hosted.state, name: 'former' });
  expect((await renamed.octokit.rest.repos.get(renamed.at)).data.name).toBe('double');
  await comment(renamed);
  expect(hosted.issue(1).comments).toHaveLength(2);
});
