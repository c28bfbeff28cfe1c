import { expect, test } from 'vitest';
import { toOutcomes } from '../../../src/verify/judge/outcome.ts';
import { Code } from '../../../src/verify/proofs/change/code.ts';
import { chooseRemovals } from '../../../src/verify/proofs/mutations/hunks.ts';
import { chooseMutants } from '../../../src/verify/proofs/mutations/mutants.ts';
import { fate } from '../../../src/verify/proofs/mutations.ts';
import { parseHunks } from '../../../src/workspace/patch.ts';
import { fail, pass, suite } from '../judge/observations.ts';
import { LANGUAGES } from './change.ts';

const mutants = (path, text, lines = text.split('\n').map((_, at) => at + 1)) =>
  chooseMutants([{ code: Code.parse(path, text), lines: new Set(lines) }]);

test.each(LANGUAGES)('$path gets one mutant for each line that is asked for', ({ path, text }) => {
  expect(mutants(path, text, [3, 6])).toMatchObject([
    { line: 3, text: text.replace('n > LIMIT', 'n >= LIMIT') },
    { line: 6, text: text.replace('n * 2', 'n / 2'), original: expect.stringContaining('n * 2') },
  ]);
});

test.each([
  ['a.js', 'console.log(a + 1);\nthis.logger.debug(a > 1);\nthrow new Error("too large");'],
  ['a.py', 'logging.info(a + 1)\nprint(a > 1)'],
  ['a.go', 'package a\nfunc f() {\nlog.Printf("%d", a+1)\n}'],
  ['a.rs', 'fn f() {\nlog::warn!("{}", a + 1);\n}'],
  ['A.java', 'class A { void f() {\nLOG.info("a" + 1);\nSystem.out.println(a > 1);\n} }'],
])('logging and the wording of errors in %s are left alone', (path, text) => expect(mutants(path, text)).toEqual([]));

test('seven mutants are spread over a long change', () => {
  expect(mutants('a.js', 'a = b < c;\n'.repeat(70)).map(({ line }) => line)).toEqual([1, 11, 21, 31, 41, 51, 61]);
});

test('a hunk is taken back unless it is a comment, an import or code that did not run', () => {
  const text = "import 'a';\n// Adds.\nf(2);\ng();\nh();\n";
  const patch =
    "@@ -0,0 +1 @@\n+import 'a';\n@@ -0,0 +2 @@\n+// Adds.\n@@ -1 +3 @@\n-f(1);\n+f(2);\n@@ -1,0 +4 @@\n+g();\n@@ -3 +5,0 @@\n-i();";
  const file = { code: Code.parse('a.js', text), hunks: parseHunks(patch), ran: new Set([3]), unrun: new Set([4]) };
  expect(chooseRemovals([file])).toMatchObject([
    { start: 3, end: 3, diff: '-f(1);\n+f(2);', text: text.replace('2', '1') },
    { start: 5, diff: '-i();', text: `${text}i();\n` },
  ]);
});

const unloaded = suite(fail('other'));
unloaded.checks[0].report = { tests: [], loadFailures: [{ message: 'mismatched types' }], complete: true };

test.each([
  ['survived', suite(pass('a'), fail('red'))],
  ['noticed', suite(fail('a'), fail('red'))],
  ['noticed', suite(fail('red'))],
  ['did not build', unloaded],
])('the fate of an edit: %s', (expected, edited) => {
  expect(fate(toOutcomes(suite(pass('a'), fail('red'))), toOutcomes(edited), ['it'])).toBe(expected);
});
