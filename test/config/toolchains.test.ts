import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/repository-file.ts';
import { machineSettings } from '../../src/config/settings.ts';

const parse = (text) => parseConfig('agent.yml', Buffer.from(text));

test('versions stay as they are written, under names in any letter case', () => {
  expect(parse('toolchains: { Node: 22, python: 3.10, go: ">=1.20", bun: lts/* }').toolchains).toEqual({
    node: '22',
    python: '3.10',
    go: '>=1.20',
    bun: 'lts/*',
  });
});

test.each([
  ['pyhton: 3.12', 'agent.yml:2: toolchains.pyhton is not a toolchain. Did you mean python?'],
  ['golang: 1.22', 'Did you mean go?'],
  ['haskell: 9', 'Here they are: node, bun'],
  ['node: 22\n  NODE: 20', 'is given twice. Keep one node'],
  ['node: other::nodejs', 'toolchains.node must be a version'],
  ['node: --channel=x', 'toolchains.node must be a version'],
  ['node: [20, 22]', 'toolchains.node must be a version'],
])('%j is refused', (line, message) => {
  expect(() => parse(`toolchains:\n  ${line}`)).toThrow(message);
});

test('toolchains are fetched unless TOOLCHAINS is host', () => {
  expect(machineSettings({}).fetchesToolchains).toBe(true);
  expect(machineSettings({ TOOLCHAINS: 'host' }).fetchesToolchains).toBe(false);
  expect(() => machineSettings({ TOOLCHAINS: 'off' })).toThrow('TOOLCHAINS must be fetch or host');
});
