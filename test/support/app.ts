import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { startServer } from '../../src/cli/server.ts';
import { GitHubStandIn } from '../../testkit/github/github-stand-in.ts';
import { ScriptedModel } from '../../testkit/model/scripted-model.ts';
import { gitRepo, tempDir } from './git-repo.ts';
import { validateRequest } from './openapi.ts';
import { ISSUE, PROJECT } from './scripts.ts';

export const manifest = parse(readFileSync(join(import.meta.dirname, '../../app.yml'), 'utf8'));

/** Both stand-ins, granting only what app.yml asks for. The test fails if either refused something unforeseen. */
export async function standIns({ refusals = [] } = {}) {
  const options = {
    validate: validateRequest,
    permissions: manifest.default_permissions,
    events: manifest.default_events,
  };
  const [github, model] = await Promise.all([GitHubStandIn.start(options), ScriptedModel.start()]);
  onTestFinished(async () => {
    await Promise.all([github.close(), model.close()]);
    const unforeseen = [...github.refusals, ...model.refusals].filter(
      (text) => !refusals.some((known) => known.test(text)),
    );
    expect(unforeseen).toEqual([]);
    expect(model.unused).toEqual({});
    expect(github.unusedFaults).toEqual([]);
  });
  const dataDir = join(tempDir(), 'data');
  const local = { DATA_DIR: dataDir, HOST: '127.0.0.1', PORT: '0', GITHUB_WRITE_SPACING: 'off', TOOLCHAINS: 'host' };
  return {
    github,
    model,
    dataDir,
    env: { ...github.env, ...model.env, ...local, LOG_LEVEL: process.env.TEST_LOG ?? 'silent' },
  };
}

export function storedRuns(dataDir) {
  const db = new Sqlite(join(dataDir, 'patchproof.db'), { readonly: true });
  try {
    return db.prepare('select * from runs order by rowid').all();
  } finally {
    db.close();
  }
}

/** The real App in this process, installed on one repository. `files: null` gives a repository with no commits. */
export async function startApp({ files = {}, env: extra = {}, repository = {}, refusals = [] } = {}) {
  const { github, model, dataDir, env } = await standIns({ refusals });
  let server = await startServer({ ...env, ...extra });
  onTestFinished(() => server.stop());
  github.webhookUrl = `${server.url}/api/github/webhooks`;
  const collaborators = { maintainer: 'maintain', triager: 'triage' };
  const from = files ? gitRepo({ ...PROJECT, ...files }).dir : undefined;
  const repo = await github.addRepository('example/double', { from, collaborators, ...repository });

  const app = {
    github,
    model,
    repo,
    dataDir,
    env,
    url: () => server.url,
    /** Without the looks at pushes, comments and closings that came to nothing. */
    runs: () =>
      storedRuns(dataDir).filter(
        ({ state, job }) => state !== 'ignored' || !['push', 'remark', 'withdrawn'].includes(JSON.parse(job).kind),
      ),
    /** Waits for all work to end, which must leave no workspace behind. */
    async settled() {
      await github.settled();
      await server.idle();
      await github.settled();
      await server.idle();
      const work = join(dataDir, 'work');
      expect(existsSync(work) ? readdirSync(work) : []).toEqual([]);
    },
    async restart() {
      await server.stop();
      server = await startServer({ ...env, ...extra });
      github.webhookUrl = `${server.url}/api/github/webhooks`;
    },
    /** Labels issue 1 and waits. */
    async solve(script, issue = {}) {
      model.script(script);
      await repo.openIssue({ ...ISSUE, labels: ['agent'], ...issue });
      await app.settled();
    },
    async say(number, text, options = {}) {
      await repo.comment(number, text, options);
      await app.settled();
    },
    /** The App's comments on an issue or pull request, optionally of one kind. */
    posts: (number, kind = '') =>
      repo
        .issue(number)
        .comments.filter(({ author, body }) => author === github.bot && body.startsWith(`<!-- patchproof:${kind}`)),
    status: () => app.posts(1, 'status')[0].body,
    evidence: (number = 2) => app.posts(number, 'evidence')[0].body,
  };
  return app;
}
