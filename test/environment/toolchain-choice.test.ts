import { expect, test } from 'vitest';
import { TOOLCHAIN_NAMES } from '../../src/config/toolchains.ts';
import { findToolchain, TOOLCHAINS } from '../../src/environment/toolchains/catalog.ts';
import { satisfies, versionsToFetch } from '../../src/environment/toolchains/choose.ts';
import { mergeRequests } from '../../src/environment/toolchains/needs.ts';
import { describeOutcome } from '../../src/environment/toolchains/outcome.ts';

const from = { path: 'file', line: 1 };
const need = (name, ...versions) => mergeRequests(versions.map((version) => ({ name, version, from }))).at(-1);

test('every name that the configuration takes can be fetched', () => {
  expect(TOOLCHAIN_NAMES.filter((name) => !findToolchain(name)?.conda)).toEqual([]);
});

test('a toolchain comes after those that it needs', () => {
  const order = TOOLCHAINS.map(({ name }) => name);
  const early = TOOLCHAINS.filter(({ needs = [] }, index) =>
    needs.some((name) => !order.slice(0, index).includes(name)),
  );
  expect(early).toEqual([]);
});

test.each([
  ['a later pin is passed over', 'node', ['22', '22.1.0'], '22.9.0', '20.0.0'],
  ['a pin says more than stable', 'rust', ['stable', '1.80'], '1.80.1', '1.95.0'],
  ['a later range narrows', 'node', ['>=18', '>=22.13'], '22.13.0', '20.0.0'],
  ['a later range that disagrees is passed over', 'node', ['18', '>=22'], '18.0.0', '22.0.0'],
  ["Go's minimum overrules an older pin", 'go', ['1.21', '>=1.23'], '1.24.0', '1.21.5'],
  ['a request with no version leaves the choice to the next', 'python3', [undefined, '3.10'], '3.10.1', '3.11.0'],
])('%s', (_, name, versions, fitting, unfit) => {
  const { range } = need(name, ...versions);
  expect([satisfies(fitting, range), satisfies(unfit, range)]).toEqual([true, false]);
});

const LISTED = {
  node: ['18.20.5', '20.9.0', '20.12.2', '20.17.0', '22.3.0', '22.22.3', '24.16.0', '26.1.0'],
  python: ['3.8.20', '3.11.3', '3.11.5', '3.11.9', '3.12.9', '3.13.2', '3.14.1', '3.15.0rc2'],
  go: ['1.24.9', '1.26.3'],
};

test.each([
  ['node', '22', undefined, '22.22.3'],
  ['node', '>=12', undefined, '24.16.0'],
  ['node', '<=22', undefined, '22.22.3'],
  ['node', '20.11.1', '22.0.0', '20.12.2'],
  ['node', '20.19.0', '20.20.2', undefined],
  ['node', '22.30.0', '20.20.2', '22.22.3'],
  ['node', '99', '20.20.2', undefined],
  ['node', '99', undefined, '26.1.0'],
  ['python', '>=3.13', '3.11.7', '3.13.2'],
  ['python', '3.11.4', '3.12.1', '3.11.5'],
  ['python', '3.15', '3.11.7', '3.14.1'],
  ['go', '>=1.25', '1.24.0', '1.26.3'],
])('for %s %s, where the host has %s, %s is fetched', (name, version, onHost, chosen) => {
  expect(versionsToFetch(need(name, version), LISTED[name], onHost)[0]).toBe(chosen);
});

test.each([
  ['node', '20', '20.1.0', 'fits'],
  ['node', '20.11.1', '20.12.2', 'noted'],
  ['node', '20.11.1', '20.9.0', 'unmet'],
  ['node', '22', '20.9.0', 'unmet'],
  ['python', '3.11.4', '3.11.7', 'noted'],
  ['python', '3.10', '3.11.7', 'unmet'],
  ['npm', '>=11', '10.0.0', 'noted'],
  ['rust', 'nightly-2026-01-01', '1.95.0', 'unmet'],
  ['rust', 'nightly', '1.97.0-nightly', 'fits'],
  ['rust', 'stable', '1.95.0', 'fits'],
])('%s %s, run with %s, %s', (name, wanted, said, expected) => {
  const { unmet, note } = describeOutcome(need(name, wanted), { version: said.split('-')[0], said }, undefined);
  expect(unmet ? 'unmet' : note ? 'noted' : 'fits').toBe(expected);
});

test('the reason names the range that is not met, the cause and the remedy', () => {
  const obstacle = { cause: 'fetching is off', remedy: 'turn it on' };
  expect(describeOutcome(need('node', '>=18', '>=22'), { version: '20.1.0', said: '' }, obstacle).unmet.reason).toBe(
    'The checks ran with node 20.1.0, but file:1 asks for >=22, and fetching is off. Install node >=22 where Patchproof runs, or turn it on.',
  );
});
