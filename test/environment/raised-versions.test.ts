import { expect, test } from 'vitest';
import { findRaisedVersions, withFurtherVersions, withOwnVersions } from '../../src/environment/raised-versions.ts';
import { toolchainRequests } from '../../src/environment/requests.ts';
import { mergeRequests } from '../../src/environment/toolchains/needs.ts';
import { CI, found, workflow } from './found.ts';
import { treeWith, x } from './workflows/support.ts';

const manifest = (more = {}) => ({ 'package.json': JSON.stringify({ scripts: { test: 'node --test' }, ...more }) });
const nvmrc = (version, more = {}) => ({ ...manifest(more), '.nvmrc': version });
const setUp = (version) => ({ uses: 'actions/setup-node@v4', with: { 'node-version': version } });
const ci = (jobs) => ({ ...manifest(), [CI]: workflow(jobs) });
const matrix = (...node) =>
  ci({ ci: { strategy: { matrix: { node } }, steps: [setUp(x('matrix.node')), 'npm test'] } });
const twoJobs = (unit, lint) => ci({ unit: [setUp(unit), 'npm test'], lint: [setUp(lint), 'eslint .'] });

async function compare(base, head, config = {}) {
  const [known, own] = [(await found(base, config)).environment, (await found(head, config)).environment];
  const environments = { used: known, known, own };
  const raised = await findRaisedVersions(environments, [{ name: 'node', version: '20.19.2' }], treeWith(head));
  return { environments, raised };
}

test.each([
  ['a version file', nvmrc('20'), nvmrc('22'), ['22']],
  ['a first version file', manifest(), nvmrc('22'), ['22']],
  ['a range', manifest({ engines: { node: '>=18' } }), manifest({ engines: { node: '>=22' } }), ['>=22']],
  ['a set-up action', matrix(20), matrix(22), ['22']],
  ['every leg', matrix(18, 20), matrix(22, 24), ['24']],
  ["the tests' job alone", twoJobs(20, 20), twoJobs(22, 20), ['22']],
  ['a file beside a pinned manager', nvmrc('20'), nvmrc('22', { packageManager: 'pnpm@9.1.0' }), ['22']],
  ['one leg of two', matrix(18, 20), matrix(20, 22), ['22, but a job names 20']],
  ['one file of two', nvmrc('20'), nvmrc('22', { engines: { node: '>=18' } }), ['22, but a file names >=18']],
  ['an action and not the file', matrix(20), { ...matrix(22), '.nvmrc': '20' }, ['22, but a file names 20']],
  ['a file that the workflow overrules', { ...nvmrc('20'), ...matrix(20) }, { ...nvmrc('22'), ...matrix(20) }, []],
  ['a range that the old version meets', manifest(), manifest({ engines: { node: '>=20' } }), []],
  ['nothing, and lowers a version', nvmrc('20'), nvmrc('18'), []],
  ['one job, and lowers another', twoJobs(20, 20), twoJobs(18, 22), []],
])('a change that raises %s', async (_, base, head, expected) => {
  const { raised } = await compare(base, head);
  const told = raised.map(
    ({ wanted, promise }) => wanted.written + (promise ? `, but a ${promise.by} names ${promise.request.version}` : ''),
  );
  expect(told).toEqual(expected);
});

test('a configured version is not raised by a change', async () => {
  expect((await compare(nvmrc('20'), nvmrc('22'), { toolchains: { node: '20' } })).raised).toEqual([]);
});

test('each check gets the version of its own job', async () => {
  const { environments, raised } = await compare(twoJobs(20, 20), twoJobs(22, 20));
  const environment = withOwnVersions(environments, [raised[0].toolchain]);
  const version = (requests) => mergeRequests(requests)[0].constraints[0].written;
  expect(version(toolchainRequests(environment))).toBe('22');
  expect(environment.checks.map(({ kind, toolchains }) => [kind, version(toolchains)])).toEqual([
    ['test', '22'],
    ['lint', '20'],
  ]);
});

test.each([
  ['in its folder', { cwd: 'web' }, ['22']],
  ['above it', { cwd: '' }, ['22']],
  ['elsewhere', { cwd: 'api' }, undefined],
  ['whose project had another', { cwd: 'web', toolchains: [{ name: 'node', version: '20', project: 'web' }] }, ['22']],
  ['whose job names another', { cwd: 'web', toolchains: [{ name: 'node', version: '20' }] }, ['20']],
])('a further version in web/.nvmrc, for a check %s', (_, check, versions) => {
  const { toolchains } = withFurtherVersions(check, [{ name: 'node', version: '22', from: { path: 'web/.nvmrc' } }]);
  expect(toolchains?.map(({ version }) => version)).toEqual(versions);
});

test.each([
  ['22', '20'],
  ['20', '22'],
])('of two projects on one version, each follows its own file: to %s and %s', async (...versions) => {
  const tree = (all) =>
    Object.fromEntries(
      ['a', 'b'].flatMap((dir, at) => Object.entries(nvmrc(all[at])).map(([path, text]) => [`${dir}/${path}`, text])),
    );
  const { environments, raised } = await compare(tree(['20', '20']), tree(versions));
  const { checks } = withOwnVersions(environments, [raised[0].toolchain]);
  expect(checks.map(({ toolchains }) => toolchains[0].version)).toEqual(versions);
});
