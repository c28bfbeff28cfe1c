import { globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Cache } from '../../src/workspace/cache.ts';
import { bash } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { gitRepo } from '../support/git-repo.ts';
import { held, ISSUE, PROJECT, plan } from '../support/scripts.ts';

const files = { '.github/agent.yml': 'checks: []' };
const refusals = [/^(404|410|422) /];
const PATIENTLY = { timeout: 30_000 };

/** Labels an issue, and leaves its run waiting for the planner. */
async function begin(app, repo = app.repo) {
  const planning = held(plan());
  app.model.script({ planner: [planning.reply] });
  const { number } = await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await planning.reached;
  return { number, release: planning.release, run: () => app.runs().findLast(({ job }) => job.includes('"label"')) };
}

const mirrors = (app) => readdirSync(join(app.dataDir, 'mirrors'));
const cachedScopes = (app) =>
  globSync(join(app.dataDir, 'cache/*/label.json')).map((file) => JSON.parse(readFileSync(file, 'utf8')).scope);

async function addCacheEntries(app, ...scopes) {
  for (const scope of scopes) {
    const cache = new Cache(join(app.dataDir, 'cache'), 2 ** 30, scope);
    await cache.put('abc', 'installed');
    await cache.release();
  }
}

test("losing a repository stops its run, and deletes its mirror and caches but no other's", async () => {
  const app = await startApp({ files, refusals });
  await app.repo.openIssue({ ...ISSUE, labels: ['bug'] });
  await app.settled();
  const { id } = app.repo.state;
  await addCacheEntries(app, `github-${id}`);

  for (const [act, reason] of [
    ['removeApp', 'The App was removed from the repository.'],
    ['uninstallApp', 'The App was uninstalled.'],
    ['delete', 'The repository was deleted.'],
  ]) {
    const repo = await app.github.addRepository(`${act}/double`, { from: gitRepo({ ...PROJECT, ...files }).dir });
    const { run, release } = await begin(app, repo);
    await addCacheEntries(app, `github-${repo.state.id}`, `github-${repo.state.id}@abc`, undefined);
    await repo[act]();
    await app.settled();
    release();
    expect(run()).toMatchObject({ state: 'cancelled', reason });
    await expect.poll(() => mirrors(app), PATIENTLY).toEqual([`${id}.git`]);
    expect(new Set(cachedScopes(app))).toEqual(new Set([`github-${id}`]));
  }
});

test('a removal whose webhook never came is found out by asking', async () => {
  const app = await startApp({ files, refusals });
  const kept = await app.github.addRepository('example/kept', { from: gitRepo(PROJECT).dir });
  for (const repo of [app.repo, kept]) await repo.openIssue({ ...ISSUE, labels: ['bug'] });
  await app.settled();
  expect(mirrors(app)).toHaveLength(2);
  app.github.webhookUrl = undefined;
  await app.repo.removeApp();
  await app.restart();
  await expect.poll(() => mirrors(app), PATIENTLY).toEqual([`${kept.state.id}.git`]);
});

test('deleting or transferring an issue stops its run', async () => {
  const app = await startApp({ files, refusals });
  for (const [act, reason] of [
    ['deleteIssue', 'maintainer deleted the issue.'],
    ['transferIssue', 'maintainer transferred the issue.'],
  ]) {
    const { number, run, release } = await begin(app);
    await app.repo[act](number);
    await app.settled();
    release();
    expect(run()).toMatchObject({ state: 'cancelled', reason });
  }
  expect(app.repo.pushes).toEqual([]);
});

test("a private run's link closes with any delivery that shows its repository public", async () => {
  const env = { DASHBOARD_TOKEN: 'the-token-of-the-operator-in-tests', PUBLIC_URL: 'https://agent.example.com' };
  const app = await startApp({ files, env });
  const ignoredEvent = (repo) => {
    repo.state.private = false;
    return repo.editIssue(1, { title: 'Another title' });
  };
  for (const [name, goPublic] of Object.entries({
    announced: (repo) => repo.makePublic(),
    unannounced: ignoredEvent,
  })) {
    const repo = await app.github.addRepository(`example/${name}`, { from: gitRepo({ ...PROJECT, ...files }).dir });
    const { release } = await begin(app, repo);
    await repo.comment(1, '/agent cancel');
    await app.settled();
    release();
    const [, path] = /agent\.example\.com([^)\s"]+)/.exec(
      repo
        .issue(1)
        .comments.map(({ body }) => body)
        .join('\n'),
    );
    const opens = async () => (await fetch(app.url() + path)).status;
    expect(await opens()).toBe(200);
    await goPublic(repo);
    expect(await opens()).toBe(401);
  }
});

test("a command cannot read a branch that was deleted after an earlier run's fetch", async () => {
  const app = await startApp({ files });
  await app.repo.push('topic', { 'secret.txt': 'the withdrawn password\n' });
  await app.repo.openIssue({ ...ISSUE, labels: ['bug'] });
  await app.settled();
  await app.repo.deleteBranch('topic');

  const next = held(bash('true'));
  const dump = bash('git log --format=%s; git cat-file --batch-all-objects --batch | grep -a -e password -e Math.abs');
  app.model.script({ planner: [plan()], coder: [dump, next.reply] });
  await app.repo.label(1, 'agent');
  const [{ text }] = (await next.reached).results;
  await app.say(1, '/agent cancel');
  next.release();
  expect(text).toMatch(/Start the project[\s\S]*Math\.abs/);
  expect(text).not.toContain('withdrawn');
});
