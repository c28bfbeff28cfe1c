import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { configSchema } from '../../script/config-schema.js';
import { ConfigError, parseConfig, withinCeilings } from '../../src/config/repository-file.ts';

const parse = (text) => parseConfig('agent.yml', Buffer.from(text));
const page = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');

const CLEAN = `# Einstellungen für den Agenten
label: robot
setup: false
checks:
  - name: test
    run: npm test
    kind: test
    timeout: 600
    required: true
protected:
  - migrations/**
gate: strict
budget:
  usd: 2.5
review:
  bots: off
  maxComments: 3
`;
const utf16 = (text) => Buffer.from(text, 'utf16le');

test.each(['', '# only a comment\n', '---\n', 'checks:\n  - # lint\n', 'budget:\nchecks:\nmodel:\n'])(
  '%j means the defaults',
  (text) => {
    expect(parse(text)).toEqual(parseConfig('agent.yml', undefined));
    expect(parse(text)).toMatchObject({
      label: 'agent',
      approval: 'risky',
      budget: { usd: 5, minutes: 45, turns: 150 },
    });
  },
);

test('a model may be named for all roles or for one', () => {
  expect(parse('model: a').model).toEqual({ planner: 'a', coder: 'a', reviewer: 'a', examiner: 'a' });
  expect(parse('model: { coder: b }').model).toMatchObject({ planner: 'claude-opus-5-5', coder: 'b', examiner: 'b' });
});

test.each(
  Object.entries({
    'a byte-order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
    'bare CR': CLEAN.replaceAll('\n', '\r'),
    'UTF-16': utf16(`\ufeff${CLEAN}`),
    'big-endian UTF-16': utf16(`\ufeff${CLEAN}`).swap16(),
    'a Latin-1 comment': Buffer.from(CLEAN, 'latin1'),
    'a tab for every two spaces': CLEAN.replaceAll('  ', '\t'),
    'a tab for the first indent': CLEAN.replace(/^ {2}/gm, '\t'),
    'no-break spaces': CLEAN.replaceAll(' ', '\u00a0'),
    'full-width colons and indents': CLEAN.replace(/: ?/g, '：').replaceAll('  ', '\u3000'),
    'no space after the colons': CLEAN.replaceAll(': ', ':'),
    'a Markdown fence': `\n\`\`\`yaml\n${CLEAN}\`\`\`\n`,
    'dashes at both ends': `---\n${CLEAN}---\n`,
    'every value in quotes': CLEAN.replace(/: (.+)/g, ': "$1"'),
    'curly quotes': CLEAN.replace(/: (.+)/g, ': “$1”'),
    'capital keys and words': CLEAN.replace(/\w+:|strict|false|true|off/g, (word) => word.toUpperCase()),
    snake_case: CLEAN.replace('maxComments', 'max_comments'),
    "YAML 1.1's booleans": CLEAN.replace('false', 'no').replace('true', 'Yes').replace('off', 'false'),
    'one item for a list': CLEAN.replace(':\n  - migrations', ': migrations').replace('- name', '  name'),
  }),
)('a file with %s means the same as the clean one', (_, content) => {
  expect(parse(CLEAN)).toMatchObject({ setup: false, checks: [{ timeout: 600 }], review: { bots: 'off' } });
  expect(parse(content)).toEqual(parse(CLEAN));
});

test('text stays as it was written, though YAML would make a number of it', () => {
  expect(parse('base: 1.10\nenv: { PYTHON: 3.10, ZIP: 007, COUNTRY: NO, debug: True }')).toMatchObject({
    base: '1.10',
    env: { PYTHON: '3.10', ZIP: '007', COUNTRY: 'NO', debug: 'True' },
  });
  expect(parse('setup: |\n  cat <<EOF\n  \tname:tab\n  EOF').setup).toBe('cat <<EOF\n\tname:tab\nEOF');
});

test('an empty list of checks is none, and anchors work', () => {
  expect(parse('checks: []').checks).toEqual([]);
  const { checks } = parse('checks:\n  - &a { name: a, run: b, timeout: 5 }\n  - { <<: *a, name: c }');
  expect(checks[1]).toMatchObject({ name: 'c', run: 'b', timeout: 5 });
  expect(parse("protected: ['*.{js,ts}', 'app/\\[id\\]/**', my docs/**]").protected).toHaveLength(3);
});

test.each([
  ['- label', 'agent.yml:1: the file must be a set of `key: value` lines'],
  ['label: a\nlabel: b', 'agent.yml:2: label is given twice'],
  ['\nchecks:\n  - name: a\n    rnu: b', 'agent.yml:4: checks[0].rnu is not a setting. Did you mean run?'],
  ['checks:\n  - name: a', 'agent.yml:2: checks[0].run is missing'],
  ['budget:\n  usd: -1', 'agent.yml:2: budget.usd must be more than 0'],
  ['gate: loose', 'agent.yml:1: gate must be one of advisory, strict'],
  ['protected:\n  - ok\n  - "src/[a"', 'agent.yml:3: protected[1] has an unclosed bracket'],
  ['gate: strict\nGate: advisory', 'agent.yml:2: Gate is given twice'],
  ['gate: strcit', 'agent.yml:1: gate must be one of advisory, strict. Did you mean strict?'],
  ['\nBudget:\n  USD: 5,50', 'agent.yml:3: budget.usd must be a number, not "5,50"'],
  ['budget:\nusd: 5', 'agent.yml:2: usd is not a setting here. Write usd on an indented line under budget'],
  ['budget.usd: 5', 'Write usd on an indented line under budget'],
  ['budget: {usd:5}', 'Write a colon and a space after the key'],
  ['budget:\n\tusd: 5\n\tmintues: 3', 'agent.yml:3: budget.mintues is not a setting. Did you mean minutes?'],
  ['```yaml\nlable: a\n```', 'agent.yml:2: lable is not a setting. Did you mean label?'],
  ['model: { codr: a }', 'model.codr is not a setting. Did you mean coder?'],
  ['model: [a]', 'agent.yml:1: model must be a set of `key: value` lines or text'],
  ['checks: npm test', 'agent.yml:1: checks must be a list, such as [{ name: test, run: npm test }]'],
  ['checks: [lint]', 'agent.yml:1: checks[0] must have a name and a command'],
  ['setup: true', 'agent.yml:1: setup must be one command, or false for none'],
  ['protected: a/**, b/**', 'agent.yml:1: protected[0] looks like several patterns'],
  ['protected:\n  a/**\n  b/**', 'agent.yml:2: protected[0] looks like several patterns'],
  ['protected: migrations/,db/', 'protected[0] looks like several patterns'],
  ['protected:\n  -migrations/**', 'protected[0] starts with or holds a dash'],
  ['protected:\n  - migrations\n    - db', 'protected[0] starts with or holds a dash'],
  ['checks:\n  - name: a\n    run: ! grep -r BAD src', 'agent.yml:3: YAML drops a ! at the start of a value'],
  ['protected: migrations\\**', 'agent.yml:1: protected[0] has a backslash'],
  ['protected:\n  - *.sql', 'agent.yml:2: YAML takes *.sql for a reference. Put the value in quotes'],
  ['protected:\n  - a/**\n  - !a/b', /agent.yml:3: .*Put the value in quotes/],
  ['gate: strict\n---\ngate: advisory', 'agent.yml:2: a second document starts here'],
  ['setup: |\n  a\n\tb', 'agent.yml:3: the meaning depends on how wide a tab is'],
  [Buffer.from('\nlabel: größe', 'latin1'), 'agent.yml:2: this line is not UTF-8 text'],
  ['__proto__: { gate: strict }', '__proto__ is not a setting'],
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

test('a file past the limit is refused, and a flood of faults is cut short', () => {
  expect(() => parse('#'.repeat(256 * 1024 + 1))).toThrow('over the limit of 256 KB');
  const flood = Array.from({ length: 1000 }, (_, index) => `key${index}: 1`).join('\n');
  expect(() => parse(flood)).toThrow(/^(agent\.yml:\d+: key\d+ is not a setting.*\n?){20}$/);
});

test('any damage to a file gives a configuration or a fault with its place', () => {
  const slip = fc.tuple(fc.nat(CLEAN.length), fc.nat(5), fc.constantFrom(...'\t\n :-[]{}"\'*&!|>#%?\0“：', '<<: ', ''));
  const damaged = fc.property(fc.array(slip, { maxLength: 4 }), (slips) => {
    try {
      parse(slips.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), CLEAN));
    } catch (error) {
      expect(error).toBeInstanceOf(ConfigError);
      expect(error.message).toMatch(/^agent\.yml:\d+: /);
    }
  });
  return fc.assert(damaged, { seed: 1, numRuns: 300 });
});

test('every option, at any depth, is documented, and `node script/config-schema.js` has been run since', () => {
  expect(JSON.parse(page('agent.schema.json'))).toEqual(configSchema());
  for (const option of ['gate', 'budget.turns', 'review.instructions[].text']) {
    const without = page('configuration.md').replace(`| \`${option}\``, '|');
    expect(() => configSchema(without)).toThrow(`has no row for ${option}.`);
  }
});

test('the JSON Schema takes what the App takes in clean form, the examples in the docs included', () => {
  const valid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(page('agent.schema.json')));
  const examples = ['configuration.md', 'checks.md'].map((name) => /```yaml\n(.*?)```/s.exec(page(name))[1]);
  for (const text of [CLEAN, ...examples])
    expect([valid(parseYaml(text)), parse(text).label]).toEqual([true, expect.any(String)]);
  for (const text of ['budget: { usd: -1 }', 'gaet: strict', 'checks: [{ name: a }]'])
    expect(valid(parseYaml(text))).toBe(false);
});

test.each([
  ['little-endian', utf16(CLEAN)],
  ['big-endian', utf16(CLEAN).swap16()],
  ['commented', utf16('# Ours\nprotected: [vendor/**]')],
])('%s UTF-16 without its mark is refused with the cause and the remedy', (_, bytes) => {
  expect(() => parseConfig('agent.yml', bytes)).toThrow(
    /^agent.yml:1: .*UTF-16 without a byte-order mark.*as UTF-8\.$/,
  );
});
