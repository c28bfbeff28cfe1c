import { expect, test } from 'vitest';
import { judgeMissingLockfiles, judgeSetup } from '../../../src/verify/judge/setup.ts';
import { CI, found, workflow } from '../../environment/found.ts';

const NODE = { 'package.json': { scripts: { test: 'node --test' }, dependencies: { ms: '2' } } };
const BARE = { 'package.json': { scripts: { test: 'node --test' } } };
const BERRY = { 'package.json': { ...NODE['package.json'], packageManager: 'yarn@4.5.0' } };
const PYTHON = { 'pyproject.toml': '[project]\nname = "a"\n', 'tests/test_a.py': '' };
const WEB = { 'web/package.json': NODE['package.json'] };

const side = async (files, steps) =>
  (await found({ ...files, [CI]: workflow({ ci: [steps, 'make test'].flat() }) })).environment;
const failures = async (base, head) => judgeMissingLockfiles(await base, await head).failures;

test.each([
  ['npm ci', NODE, 'package-lock.json', true],
  ['npm ci', BARE, 'npm-shrinkwrap.json', true],
  ['cd web && npm ci', WEB, 'web/package-lock.json', true],
  ['pnpm install --frozen-lockfile', NODE, 'pnpm-lock.yaml', true],
  ['yarn install --immutable', BERRY, 'yarn.lock', true],
  ['yarn', BERRY, 'yarn.lock', true],
  ['uv sync --locked', PYTHON, 'uv.lock', true],
  ['uv run --frozen pytest', PYTHON, 'uv.lock', true],
  [{ run: 'uv sync', env: { UV_FROZEN: '1' } }, PYTHON, 'uv.lock', true],
  ['pdm sync', PYTHON, 'pdm.lock', true],
  ['npm install', NODE, 'package-lock.json', false],
  [['npm install', 'npm ci'], NODE, 'package-lock.json', false],
  ['npm ci || npm install', NODE, 'package-lock.json', false],
  [['npm install --package-lock-only', 'npm ci'], NODE, 'package-lock.json', false],
  ['pnpm install', NODE, 'pnpm-lock.yaml', false],
  ['yarn install --frozen-lockfile', NODE, 'yarn.lock', false],
  [{ run: 'yarn', env: { YARN_ENABLE_IMMUTABLE_INSTALLS: 'false' } }, BERRY, 'yarn.lock', false],
  ['bun install --frozen-lockfile', NODE, 'bun.lock', false],
  ['uv run pytest --frozen', PYTHON, 'uv.lock', false],
  [['pdm lock', 'pdm sync'], PYTHON, 'pdm.lock', false],
  [['uv lock', 'uv sync --locked'], PYTHON, 'uv.lock', false],
])('under %j, deleting the lockfile (%#) fails the change or not', async (steps, files, lockfile, fails) => {
  const said = await failures(side({ ...files, [lockfile]: '' }, steps), side(files, steps));
  expect(said).toEqual(fails ? [expect.stringContaining('cannot run on head')] : []);
});

test.each([
  ['starts to need one', {}, 'npm install', 'npm ci', 1],
  ['lacks one as its base does', {}, 'npm ci', 'npm ci', 0],
  ['deletes one and stops needing it', { 'package-lock.json': '' }, 'npm ci', 'npm install', 0],
])('a change that %s', async (_, lockfile, before, after, count) => {
  expect(await failures(side({ ...BARE, ...lockfile }, before), side(BARE, after))).toHaveLength(count);
});

test('a set-up that a stale lockfile breaks names it', () => {
  const run = { command: 'npm ci', outcome: 'failed' };
  const broken = { run, log: '', hosts: { blocked: [] }, staleLockfile: 'web/package-lock.json' };
  expect(judgeSetup({ setup: [] }, { setup: [broken] }).failures).toEqual([
    expect.stringContaining('web/package-lock.json is out of step with its manifest'),
  ]);
});
