import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { VARIABLE_NAMES } from '../../src/config/environment.ts';
import { repositoryConfig } from '../../src/config/repository.ts';
import { parseConfig, withinCeilings } from '../../src/config/repository-file.ts';

const parse = (text) => parseConfig('agent.yml', Buffer.from(text));

test.each(['', '# only a comment\n', 'budget:\nchecks:\nmodel:\n'])('%j means the defaults', (text) => {
  expect(parse(text)).toEqual(parseConfig('agent.yml', undefined));
  expect(parse(text)).toMatchObject({ label: 'agent', approval: 'risky', budget: { usd: 5, minutes: 45, turns: 150 } });
});

test('a model may be named for all roles or for one', () => {
  expect(parse('model: a').model).toEqual({ planner: 'a', coder: 'a', reviewer: 'a' });
  expect(parse('model: { coder: b }').model).toMatchObject({ planner: 'claude-opus-5-5', coder: 'b' });
});

test('a file saved on Windows means the same', () => {
  const text = '\ufefflabel: robot\r\nsetup: false\r\n';
  for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le')]) {
    expect(parseConfig('agent.yml', bytes)).toMatchObject({ label: 'robot', setup: false });
  }
});

test.each([
  ['- label', 'agent.yml:1: the file must be a set of `key: value` lines'],
  ['label: a\nlabel: b', 'agent.yml:2: Map keys must be unique'],
  ['\nchecks:\n  - name: a\n    rnu: b', 'agent.yml:4: checks[0].rnu is not a setting. Did you mean run?'],
  ['checks:\n  - name: a', 'agent.yml:2: checks[0].run is missing'],
  ['budget:\n  usd: -1', 'agent.yml:2: budget.usd must be more than 0'],
  ['gate: loose', 'agent.yml:1: gate must be one of advisory, strict'],
  ['protected:\n  - ok\n  - "src/[a"', 'agent.yml:3: protected[1] has an unclosed bracket'],
  ['colour: red', 'colour is not a setting. Here they are: label, base'],
])('%j is refused with its place', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("the operator's ceilings only lower a budget, and no run shares its configuration", () => {
  const config = parse('budget: { usd: 50, turns: 10 }');
  expect(withinCeilings(config, { usd: 20, turns: 99 }).budget).toEqual({ usd: 20, minutes: 45, turns: 10 });
  config.protected.push('leak');
  expect(parse('').protected).toEqual([]);
});

test('every setting and variable is documented', () => {
  const page = ['configuration', 'environment']
    .map((name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8'))
    .join('\n');
  const undocumented = [...Object.keys(repositoryConfig.shape), ...VARIABLE_NAMES].filter(
    (name) => !new RegExp(`\`${name}[\`.]`).test(page),
  );
  expect(undocumented).toEqual([]);
});
