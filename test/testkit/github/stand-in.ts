import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Probot, ProbotOctokit } from 'probot';
import { onTestFinished } from 'vitest';
import { GitHubStandIn } from '../../../testkit/github/github-stand-in.ts';
import { gitRepo } from '../../support/git-repo.ts';
import { validateRequest } from '../../support/openapi.ts';

export const at = { owner: 'example', repo: 'project' };

/** Forty numbered lines, with some replaced. */
export const lines = (changes = {}) =>
  Array.from({ length: 40 }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}\n`).join('');

const Octokit = ProbotOctokit.defaults((options) => ({
  ...options,
  throttle: { enabled: false },
  retry: { enabled: false },
}));

export function probotFor(github, changes = {}) {
  const { APP_ID: appId, PRIVATE_KEY: privateKey, WEBHOOK_SECRET: secret } = github.env;
  const baseUrl = `${github.url}/api/v3`;
  return new Probot({ appId, privateKey, secret, baseUrl, Octokit, logLevel: 'fatal', ...changes });
}

/** The stand-in with one repository, and real Probot clients for the App and its installation. */
export async function standIn(options = {}, repository = {}) {
  const github = await GitHubStandIn.start({ validate: validateRequest, ...options });
  onTestFinished(() => github.close());
  const repo = await github.addRepository('example/project', repository);
  const probot = probotFor(github);
  const installation_id = repo.state.installationId;
  const [app, octokit] = [await probot.auth(), await probot.auth(installation_id)];
  const mint = async (scope = {}) =>
    (await app.rest.apps.createInstallationAccessToken({ installation_id, ...scope })).data.token;
  const clientWith = (token) => new Octokit({ auth: { token }, baseUrl: `${github.url}/api/v3`, log: probot.log });
  return { github, repo, probot, app, octokit, rest: octokit.rest, mint, clientWith };
}

/** Adds pull request 1, which changes lines 10 and 30 of `a.txt`. */
export async function withPull(options = {}) {
  const world = await standIn(options);
  await world.repo.push('main', { 'a.txt': lines(), 'other.txt': 'other\n' });
  const { commit } = await world.repo.push('topic', { 'a.txt': lines({ 10: 'ten', 30: 'thirty' }) });
  await world.repo.openPull({ head: 'topic' });
  return { ...world, commit, pull: { ...at, pull_number: 1 } };
}

/** The stand-in hosting a local repository, whose git can reach it without blocking this process. */
export async function withClone(options = {}, repository = {}) {
  const local = gitRepo({ 'a.txt': 'a\n' });
  const world = await standIn(options, { from: local.dir, ...repository });
  const remote = async (token, command, ...args) => {
    const header = token ? `Authorization: Basic ${btoa(`x-access-token:${token}`)}` : '';
    const env = { PATH: process.env.PATH, GIT_TERMINAL_PROMPT: '0', GIT_CONFIG_NOSYSTEM: '1' };
    const argv = ['-c', `http.extraHeader=${header}`, command, world.repo.cloneUrl, ...args];
    return (await promisify(execFile)('git', argv, { cwd: local.dir, env })).stdout;
  };
  return { ...world, local, remote, token: await world.mint() };
}
