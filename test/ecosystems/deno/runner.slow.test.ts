import { beforeAll, expect, test } from 'vitest';
import { install, run } from '../run-suite.ts';

// Deno's makers publish it on npm, with the program in a package for each platform.
let dir = '';
beforeAll(async () => {
  dir = await install('echo {} >package.json; npm install deno; mkdir bin; cp node_modules/deno/deno bin/');
});

const FILES = Object.fromEntries(
  ['a', 'b', 'c'].map((name) => [`${name}/${name}_test.js`, `Deno.test('${name}', () => {});`]),
);

test.each([
  ['deno test -A', {}, 'ab'],
  ['sh suite.sh', {}, 'ab'],
  ['deno test a c', {}, 'a'],
  ['deno test c/c_test.js', {}, ''],
  ['deno test --filter b b c', {}, 'b'],
  ['deno test --ignore=b', {}, 'ac'],
  ['deno test', { test: { exclude: ['b'] } }, 'a'],
  ['deno test', { exclude: ['a', 'b'] }, ''],
  ['deno test', { test: { include: ['a', 'c'] } }, 'ac'],
  ['deno test --coverage', { coverage: { thresholds: { lines: 100 } } }, 'ab'],
])('`%s` with the settings %j, kept to a and b, runs "%s"', async (command, settings, names) => {
  const files = { ...FILES, 'suite.sh': 'deno test', 'deno.json': JSON.stringify(settings) };
  const outcome = await run(command, { files, bin: [`${dir}/bin`], only: ['a/a_test.js', 'b/b_test.js'] });
  const results = [...names].map((name) => `passed ${name}`);
  expect(outcome, outcome.output).toMatchObject({ exitCode: 0, results, report: { complete: true } });
});
