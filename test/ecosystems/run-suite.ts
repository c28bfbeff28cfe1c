import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { openSandbox } from '../../src/sandbox/open.ts';
import { instrument } from '../../src/verify/states/instrument.ts';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { tempDir, writeFiles } from '../support/git-repo.ts';

const FIXTURES = join(import.meta.dirname, '../../fixtures/runners');

const sandbox = await openSandbox();
const tools = realpathSync(mkdtempSync(join(tmpdir(), 'patchproof-runners-')));
afterAll(async () => {
  await sandbox.close();
  await removeTree(tools);
});

/** Runs an installation script on the host, in a folder that lasts as long as the test file. */
export async function install(script) {
  const dir = mkdtempSync(join(tools, 'tool-'));
  await promisify(execFile)('bash', ['-ec', script], { cwd: dir, maxBuffer: 2 ** 26 });
  return dir;
}

/** Runs an instrumented command in the sandbox, on folders of fixtures/runners and further files. */
export async function run(command, { fixtures = [], files = {}, bin = [], modules, ...rest } = {}) {
  const root = tempDir();
  const [dir, home, state] = ['repo', 'home', 'state'].map((name) => join(root, name));
  for (const folder of [dir, state, join(home, 'scratch')]) mkdirSync(folder, { recursive: true });
  for (const fixture of fixtures) cpSync(join(FIXTURES, fixture), dir, { recursive: true });
  writeFiles(dir, files);
  const layers = Object.entries(rest.layers ?? {}).map(([at, source]) => ({ source, at: join(home, at) }));
  if (modules) layers.push({ source: join(modules, 'node_modules'), at: join(dir, 'node_modules') });
  const folders = { dir, home, state, readable: bin.map(dirname), layers, env: rest.env ?? {} };
  const inside = sandbox.inside(folders);
  const { script, collect } = await instrument({
    command,
    cwd: '',
    only: rest.only,
    names: rest.names,
    sampleSeconds: rest.sampleSeconds,
    report: rest.report,
    root: { host: dir, inside: inside.dir },
    scratch: { host: join(home, 'scratch'), inside: join(inside.home, 'scratch') },
  });
  const path = [`${inside.dir}/node_modules/.bin`, ...bin, '$PATH'].join(':');
  const result = await sandbox.run({ folders, script: `PATH="${path}"\n${script}`, timeoutMs: 240_000 });
  const collected = await collect(result.output);
  const results = collected.report?.tests.map(({ status, name }) => `${status} ${name}`).sort();
  return { ...result, ...collected, results };
}

export const MATH = [
  'failed math > fails',
  'failed math > twin',
  'passed math > passes',
  'passed math > twin',
  'skipped math > expected',
  'skipped math > skipped',
];

/** What every runner must get right. `options` gives what `run` needs to find it, and `bail` stops it at a red test. */
export function behavesAsARunner({
  fixture,
  command,
  file,
  results = MATH,
  broken,
  bail = '',
  namesLine = true,
  options = () => ({}),
}) {
  const attempt = (...more) =>
    run(command, { ...options(), fixtures: ['suite', ...more].map((part) => `${fixture}/${part}`) });

  test('gives each test its own result, whatever tests print, and keeps the log readable', async () => {
    const outcome = await attempt();
    expect(outcome.results, outcome.output).toEqual(results);
    expect(outcome.report).toMatchObject({ complete: true, loadFailures: [] });
    expect(outcome.report.tests).toContainEqual(
      expect.objectContaining({ file, status: 'failed', message: expect.stringContaining('one is not two') }),
    );
    expect(outcome.output).toContain('one is not two');
    expect(outcome.exitCode).not.toBe(0);
  });

  test('runs a short suite whole as a sample', async () => {
    const outcome = await run(command, { ...options(), fixtures: [`${fixture}/suite`], sampleSeconds: 600 });
    expect(outcome.results, outcome.output).toEqual(results);
    expect(outcome.exitCode).not.toBe(0);
  });

  if (bail)
    test('runs past a red test, although it is told to stop there', async () => {
      const outcome = await run(`${command} ${bail}`, { ...options(), fixtures: [`${fixture}/suite`] });
      expect(outcome.results, outcome.output).toEqual(results);
    });

  test.each([command, 'sh suite.sh'])('`%s` keeps to the files asked for', async (line) => {
    const { files, ...rest } = options();
    const fixtures = [`${fixture}/suite`, `${fixture}/exits`];
    const outcome = await run(line, {
      ...rest,
      fixtures,
      files: { ...files, 'suite.sh': command, 'bun.lock': '' },
      only: [file],
    });
    expect(outcome.report, outcome.output).toMatchObject({ complete: true, loadFailures: [] });
    expect(outcome.results).toEqual(results.filter((result) => !result.includes(' doc > ')));
    if (!namesLine) return;
    const failed = outcome.report.tests.find(({ message }) => message?.includes('one is not two'));
    const source = readFileSync(join(FIXTURES, fixture, 'suite', file), 'utf8');
    expect(source.split('\n')[failed.line - 1], failed.message).toContain('one is not two');
  });

  if (/^(go|cargo|pytest|unittest|jest|vitest|mocha|node-test)$/.test(fixture))
    keepsToName({ fixture, command, file, results, options });

  test('names the file that does not load', async () => {
    const { report, output } = await attempt('unloadable');
    expect(report?.loadFailures, output).toEqual([broken]);
    expect(report.complete).toBe(true);
  });

  test('is incomplete when a test exits early with 0', async () => {
    const { report, output } = await attempt('exits');
    expect(report?.complete, output).toBe(false);
  });
}

/** A runner that can list its tests. `write` gives a file, as its path and text, whose one test takes a second. */
export function listsTheRest(command, write, options = () => ({})) {
  test(`\`${command}\` runs the start of a sample and lists the rest`, async () => {
    const names = [...'abcdefgh'].map((letter) => `slow_${letter}`);
    const { files, ...rest } = options();
    const written = Object.fromEntries(names.map(write));
    const outcome = await run(command, { ...rest, fixtures: [], files: { ...files, ...written }, sampleSeconds: 1 });
    expect(outcome, outcome.output).toMatchObject({ exitCode: 0, report: { complete: true, loadFailures: [] } });
    const { tests } = outcome.report;
    expect(tests.map(({ name }) => name.slice(-6)).sort()).toEqual(names);
    expect(new Set(tests.map(({ file }) => file))).toEqual(new Set(Object.keys(written)));
    expect(new Set(tests.map(({ status }) => status))).toEqual(new Set(['passed', 'listed']));
  });
}

/** A runner that can keep to one test of a file. */
function keepsToName({ fixture, command, file, results = MATH, options = () => ({}) }) {
  test('keeps to the test that is named', async () => {
    const name = results.find((result) => /^passed .*passes$/i.test(result)).replace('passed ', '');
    const outcome = await run(command, { ...options(), fixtures: [`${fixture}/suite`], only: [file], names: [name] });
    expect([outcome.results, outcome.exitCode], outcome.output).toEqual([[`passed ${name}`], 0]);
    expect(outcome.report).toMatchObject({ complete: true, loadFailures: [] });
  });
}

export const missingModule = (file) => ({ file, message: expect.stringMatching(/missing.module/) });
