import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bash, replace, together } from '../../../testkit/model/replies.ts';
import { ScriptedModel } from '../../../testkit/model/scripted-model.ts';
import { runCli } from '../../support/cli.ts';
import { gitRepo, tempDir, writeFiles } from '../../support/git-repo.ts';
import { finishing, NEW_TEST, PROJECT, plan, submitReview } from '../../support/scripts.ts';

const FIXED = { 'double.js': 'export function double(n) {\n  return n * 2; // Keeps the sign.\n}\n' };
const PAST = '2001-01-01T00:00:00Z';
const RELEASES = { '1.0.0': PROJECT['double.js'], '2.0.0': FIXED['double.js'] };

/** A registry with the project's own releases, before and after the fix. The second was published on `date`. */
async function published(date) {
  const time = { '1.0.0': PAST, '2.0.0': date };
  const server = createServer(({ url }, response) => {
    const version = /^\/(.+)\.tgz$/.exec(url)?.[1];
    const manifest = (version) => ({ name: 'double', version, dist: { tarball: `${address}${version}.tgz` } });
    if (!version) {
      const versions = Object.fromEntries(Object.keys(RELEASES).map((one) => [one, manifest(one)]));
      return response.end(JSON.stringify({ name: 'double', 'dist-tags': { latest: '2.0.0' }, versions, time }));
    }
    writeFiles(dir, {
      'package/package.json': JSON.stringify(manifest(version)),
      'package/double.js': RELEASES[version],
    });
    response.end(execFileSync('tar', ['-cz', 'package'], { cwd: dir }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const [dir, address] = [tempDir(), `http://127.0.0.1:${server.address().port}/`];
  return address;
}

/** Evaluates the fix of a project whose tools need some release of it. */
async function evaluate(needed, date, script) {
  const manifest = { ...JSON.parse(PROJECT['package.json']), devDependencies: { double: needed } };
  const repo = gitRepo({ ...PROJECT, 'package.json': JSON.stringify(manifest), '.gitignore': 'node_modules\n' });
  const [tested, fixed] = [repo.commit(NEW_TEST), repo.commit(FIXED)];
  const task = {
    instance_id: 'sign',
    repo: 'double',
    base_commit: repo.base,
    problem_statement: 'Keep the sign',
    test_patch: repo.git('diff', repo.base, tested),
    patch: repo.git('diff', tested, fixed),
    FAIL_TO_PASS: ['doubles -2'],
    PASS_TO_PASS: [],
  };
  const dir = tempDir();
  writeFileSync(join(dir, 'tasks.jsonl'), JSON.stringify(task));
  const model = (await ScriptedModel.start()).script(script);
  onTestFinished(() => model.close());
  const env = { ...model.env, npm_config_registry: await published(date) };
  await runCli(['eval', 'run', join(dir, 'tasks.jsonl'), '--out', dir], { cwd: repo.dir, env });
  return { model, report: JSON.parse(readFileSync(join(dir, 'report.json'), 'utf8')) };
}

function copyingFromRelease(needed, asked) {
  const subtasks = [{ id: 'copy', title: 'Copy the release', files: ['**'], dependsOn: [] }];
  const copy = bash('cp node_modules/double/double.js . && echo copied');
  return {
    planner: [plan({ packages: ['double'], subtasks })],
    coder: [together(replace('package.json', `"${needed}"`, `"${asked}"`), copy), ...finishing({ covers: [] })],
    reviewer: [submitReview()],
  };
}

test.each([
  ['was published after the base', '>=1', '>=1.0', '2999-01-01T00:00:00Z'],
  ['only the plan asks for', '1', '2', PAST],
])('a release that %s is not installed', async (_, needed, asked, date) => {
  const { model, report } = await evaluate(needed, date, copyingFromRelease(needed, asked));
  expect(model.requests[0].text).toContain('none can be added or upgraded');
  expect(model.requestsOf('coder')[1].latest).toContain('copied');
  expect(report.results).toMatchObject([{ solved: false, change: { failToPass: { failing: [expect.any(String)] } } }]);
});

test('a task whose own dependencies hold the fix is left out, and costs nothing', async () => {
  const { model, report } = await evaluate('>=1', PAST, {});
  expect(report.unusable).toMatchObject([{ reason: expect.stringContaining('fix, in node_modules/double/double.js') }]);
  expect(model.requests).toEqual([]);
});
