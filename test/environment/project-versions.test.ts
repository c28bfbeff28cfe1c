import { expect, test } from 'vitest';
import { asConfiguration } from '../../src/environment/as-configuration.ts';
import { toolchainRequests, versionsForInstall } from '../../src/environment/requests.ts';
import { readWorkflows } from '../../src/environment/sources/workflows/read.ts';
import { mergeRequests } from '../../src/environment/toolchains/needs.ts';
import { CI, found, workflow } from './found.ts';
import { treeWith } from './workflows/support.ts';

const project = (dir, version, engines = {}) => ({
  [`${dir}/package.json`]: JSON.stringify({ scripts: { test: 'jest' }, engines }),
  ...(version && { [`${dir}/.nvmrc`]: version }),
});
const TWO = { ...project('a', '22'), ...project('b', '20') };
const job = (dir, version) => [
  { uses: 'actions/setup-node@v4', with: { 'node-version': version } },
  { run: 'npm test', 'working-directory': dir },
];

test.each([
  ['their own files', TWO, {}, { a: '22', b: '20' }],
  [
    'a range that the other pin breaks',
    { ...project('a', '20'), ...project('b', '', { node: '>=22' }) },
    {},
    { a: '20', b: '>=22' },
  ],
  [
    'one pin that suits both',
    { ...project('a', '22'), ...project('b', '', { node: '>=18' }) },
    {},
    { a: '22', b: '22' },
  ],
  ['the configuration', TWO, { toolchains: { node: '24' } }, { a: '24', b: '24' }],
  [
    'their files, under configured checks',
    TWO,
    { checks: ['a', 'b'].map((name) => ({ name, run: `cd ${name} && npm test` })) },
    { a: '22', b: '20' },
  ],
  ['a job for one of them', { ...TWO, [CI]: workflow({ ci: job('a', 24) }) }, {}, { a: '24', b: '20' }],
])('two projects take their versions from %s', async (_, files, config, expected) => {
  const { environment } = await found(files, config);
  const version = ({ toolchains = [] }) =>
    mergeRequests([...toolchains, ...toolchainRequests(environment)])[0].constraints[0].written;
  expect(Object.fromEntries(environment.checks.map((check) => [check.cwd, version(check)]))).toEqual(expected);
});

test("a project's install is made with its own interpreter", async () => {
  const python = (dir, version) => ({
    [`${dir}/pyproject.toml`]: '',
    [`${dir}/test_a.py`]: '',
    [`${dir}/.python-version`]: version,
  });
  const { environment } = await found({ ...python('a', '3.12'), ...python('b', '3.9') });
  const own = environment.projects.map((one) => versionsForInstall(one, environment).map(({ version }) => version));
  expect(own).toEqual([[], ['3.9']]);
});

test.each([
  ['version files', TWO, /^checks:/m],
  ['jobs', { ...project('a'), ...project('b'), [CI]: workflow({ a: job('a', 22), b: job('b', 20) }) }, /^# checks:/m],
])('the written configuration keeps the different versions of %s', async (_, files, checks) => {
  const tree = treeWith(files);
  const written = asConfiguration(tree, await readWorkflows(tree), (await found(files)).environment);
  expect(written).toMatch(checks);
  expect(written).not.toContain('toolchains:');
});
