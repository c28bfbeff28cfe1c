// What a command is written out as, held against what the real tool runs.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { scriptExpander } from '../../../src/environment/expand.ts';
import { readTree } from '../../../src/environment/read-tree.ts';
import { withPrelude } from '../../../src/environment/setup-commands.ts';
import { Repository } from '../../../src/workspace/repository.ts';
import { gitRepo, tempDir } from '../../support/git-repo.ts';
import { install } from '../run-suite.ts';

let PATH = '';
beforeAll(async () => {
  const node = dirname(process.execPath);
  const tools = 'pnpm@10 @yarnpkg/cli-dist@4 turbo@2 lerna@9 npm-run-all2';
  const dir = await install(`echo {} >package.json; PATH=${node}:$PATH npm install --no-audit --no-fund ${tools}`);
  PATH = `${dir}/node_modules/.bin:${node}:${process.env.PATH}`;
});

/** Each script notes that it ran. */
function manifest(dir, fields, scripts = ['test', 'unit', 'build']) {
  const noting = scripts.map((script) => [script, `echo '${dir || 'root'} ${script}' >>"$NOTES"`]);
  return { [join(dir, 'package.json')]: { version: '1.0.0', scripts: Object.fromEntries(noting), ...fields } };
}

const workspaces = ['a', 'docs', 'pkgs/*', 'pkgs/b/inner'];
const root = (fields) => manifest('', { name: 'top', workspaces, ...fields }, ['test', 'test:a/b', 'test:c']);
const MONOREPO = {
  ...root(),
  ...manifest('a', { name: 'a', dependencies: { 'c-utils': '*' } }),
  ...manifest('docs', { name: '@s/site' }),
  ...manifest('pkgs/b', { name: '@s/b' }),
  ...manifest('pkgs/b/inner', { name: '@s/inner-utils' }),
  ...manifest('pkgs/c', { name: 'c-utils', dependencies: { '@s/b': '*' } }, ['test']),
  ...manifest('loose', { name: 'loose' }),
};
const pnpm = (more = '') => ({ 'pnpm-workspace.yaml': `packages: ${JSON.stringify(workspaces)}\n${more}` });
const yarn = { '.yarnrc.yml': 'enableTelemetry: false\nenableImmutableInstalls: false\n', 'yarn.lock': '' };
const nested = { ...manifest('docs', { name: '@s/site', workspaces: ['e'] }), ...manifest('docs/e', { name: 'e' }) };
const turbo = (tasks, more = {}) => ({
  ...root({ packageManager: 'npm@11.0.0' }),
  'turbo.json': { envMode: 'loose', tasks: { unit: {}, build: {}, ...tasks } },
  ...more,
});
const lerna = (settings) => ({ 'lerna.json': { version: '1.0.0', ...settings } });
const afterUnit = { test: { dependsOn: ['unit'] } };

async function compare(command, files) {
  const texts = Object.entries({ ...MONOREPO, ...files }).map(([path, value]) => [
    path,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const { dir, base } = gitRepo(Object.fromEntries(texts));
  const ran = (scripts) => {
    const NOTES = join(tempDir(), 'notes');
    // Each command runs twice in one folder, and Turborepo would answer the second time from its cache.
    const forTurbo = { TURBO_FORCE: 'true', TURBO_TELEMETRY_DISABLED: '1' };
    const env = { PATH, NOTES, HOME: tempDir(), CI: '1', NX_DAEMON: 'false', ...forTurbo };
    for (const script of scripts) execFileSync('bash', ['-c', script], { cwd: dir, env, stdio: 'pipe' });
    return existsSync(NOTES) ? readFileSync(NOTES, 'utf8').trim().split('\n').sort() : [];
  };
  const links = scriptExpander(await readTree(new Repository(join(dir, '.git')), base))(command);
  if (command.startsWith('yarn')) ran(['yarn install']);
  const real = ran([command]);
  expect(real).not.toEqual([]);
  return { real, links, ours: () => ran(links.map((link) => withPrelude(link, link.command))) };
}

test.each([
  ['npm test -ws', {}],
  ['npm test -w a -w pkgs', {}],
  ['npm test -w pkgs/b', {}],
  ['npm --prefix pkgs/b test', {}],
  ['run-s "test:*"', {}],
  ['pnpm -r test', pnpm()],
  ['pnpm --filter "*-utils" test', pnpm()],
  ['pnpm --filter "./pkgs/*" --filter "!@s/b" test', pnpm()],
  ['yarn workspace @s/b test', yarn],
  ['yarn workspaces foreach -A run unit', yarn],
  ['yarn workspaces foreach -A run unit', { ...yarn, ...nested }],
  ['turbo run test', turbo({ test: {} })],
  ['turbo run test', turbo(afterUnit)],
  ['turbo run test --filter=a', turbo({ test: { dependsOn: ['^build'] }, build: { dependsOn: ['^build'] } })],
  ['turbo run test --filter=a', turbo({ test: {}, 'a#test': { dependsOn: ['@s/site#unit', '^test'] } })],
  ['lerna run test --scope "@s/*"', lerna()],
  ['lerna exec --concurrency 1 --scope "@s/*" -- npm test', lerna()],
])('%s is written out as just the scripts that it runs (%#)', async (command, files) => {
  const { real, links, ours } = await compare(command, files);
  expect(links.filter(({ origin }) => !origin)).toEqual([]);
  expect(ours()).toEqual(real);
});

test.each([
  ['npm test -ws', { '.npmrc': 'include-workspace-root=true\n' }],
  ['pnpm -r test', pnpm('includeWorkspaceRoot: true\n')],
  ['pnpm --filter a --filter b test', pnpm()],
  ['pnpm --filter a --filter top test', pnpm()],
  ['pnpm --filter "!docs" unit', pnpm()],
  ['pnpm --filter "!a" test', pnpm()],
  ['pnpm --filter "*" test', pnpm()],
  ['pnpm --filter a --filter . test', pnpm()],
  ['pnpm --filter a --filter ./pkgs unit', pnpm()],
  ['pnpm --dir a -r unit', pnpm()],
  ['yarn workspaces foreach -A run test', yarn],
  ['turbo run test', turbo({ test: {}, '//#test': {} })],
  ['turbo run test', turbo({ test: {} }, { 'a/turbo.json': { extends: ['//'], tasks: afterUnit } })],
  [
    'turbo run test',
    { ...turbo({}), 'turbo.json': '// Why.\n{"envMode":"loose","tasks":{"test":{"dependsOn":["unit"]},"unit":{}}}' },
  ],
  ['lerna run test', lerna({ packages: ['a', 'loose'] })],
  ['lerna run test', { ...lerna(), 'nx.json': { targetDefaults: afterUnit } }],
])('%s loses none of the scripts that it runs (%#)', async (command, files) => {
  const { real, ours } = await compare(command, files);
  expect(ours()).toEqual(expect.arrayContaining(real));
});
