import { expect, test } from 'vitest';
import { toolchainRequests } from '../../src/environment/requests.ts';
import { mergeRequests, unreadableRequests } from '../../src/environment/toolchains/needs.ts';
import { CI, found, workflow } from './found.ts';

const CRATE = { 'Cargo.toml': '[package]\nname = "a"\nedition = "2021"\nrust-version = "1.74.1"\n' };
const PACKAGE = { 'package.json': { scripts: { test: 'node --test' }, engines: { node: '^18.17 || >=20' } } };
const SET_UP = {
  rust: (toolchain) => [{ uses: 'dtolnay/rust-toolchain@master', with: { toolchain } }, 'cargo test'],
  node: (version) => [{ uses: 'actions/setup-node@v4', with: { 'node-version': version } }, 'npm test'],
};

async function asked(name, expression, files, config) {
  const read = { id: 'read', run: 'echo "msrv=$(./a)\nmin-node=$(./b)\nadmin=$(./c)" >> $GITHUB_OUTPUT' };
  const ci = workflow({ ci: [read, ...SET_UP[name](`\${{ ${expression} }}`)] });
  const requests = toolchainRequests((await found({ ...files, [CI]: ci }, config)).environment);
  const { constraints } = mergeRequests(requests).find(({ toolchain }) => toolchain.name === name);
  return { version: constraints[0]?.written, notes: unreadableRequests(requests) };
}

test.each([
  ['rust', 'steps.read.outputs.msrv', CRATE, '1.74'],
  ['rust', 'vars.MSRV', { ...CRATE, 'rust-toolchain': '1.90' }, '1.74'],
  ['node', 'steps.read.outputs.min-node', PACKAGE, '18'],
  ['node', 'steps.read.outputs.admin', { ...PACKAGE, '.nvmrc': '22' }, '22'],
])(
  "%s from %s is the manifest's minimum if it is named so, and else the pinned one",
  async (name, from, files, version) => {
    expect(await asked(name, from, files)).toEqual({ version, notes: [] });
  },
);

test.each([
  ['node', 'steps.read.outputs.admin', PACKAGE],
  ['node', 'vars.NODE', PACKAGE],
  ['rust', 'steps.read.outputs.msrv', { 'Cargo.toml': '[package]\nname = "a"\n' }],
])('%s from %s, which no file gives, is named', async (name, from, files) => {
  const { notes } = await asked(name, from, files);
  expect(notes).toEqual([
    expect.stringMatching(`^The version of ${name} at ${CI}:\\d+ is known only as the workflow runs`),
  ]);
});

test('a version in the configuration settles it', async () => {
  expect(await asked('node', 'vars.NODE', PACKAGE, { toolchains: { node: '22' } })).toEqual({
    version: '22',
    notes: [],
  });
});
