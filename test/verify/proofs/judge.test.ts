import { expect, test } from 'vitest';
import { lacksName, readsSource } from '../../../src/verify/proofs/doubts.ts';
import { whyDiscounted } from '../../../src/verify/proofs/index.ts';
import { relatedTests } from '../../../src/verify/proofs/related-tests.ts';
import { changedFiles, readChange } from './change.ts';

const NAME = { doubt: 'missing name' };

test.each([
  ['fails on an assertion about old names', {}, {}, undefined],
  ['fails again with the code emptied', { ...NAME, emptied: ['passed', 'failed'] }, {}, undefined],
  ['asserts on a value that cannot be emptied', { ...NAME, emptied: ['called'], asserts: true }, {}, undefined],
  ['calls code that is needed to load', { ...NAME, emptied: ['no result'] }, { isCalled: true }, undefined],
  ['needs an altered type', NAME, { altersDeclarations: true, movesCode: true }, undefined],
  ['uses a new type', { ...NAME, usesAddedName: true }, { addsDeclarations: true }, undefined],
  ['follows a comment', {}, { isInert: true }, 'nothing but comments'],
  ['passes on the text alone', { passesOnText: true }, {}, 'only reads source text'],
  ['looks for text that is gone', { doubt: 'reads source', emptied: ['passed'] }, {}, 'only reads source text'],
  ['passes with the code emptied', { ...NAME, emptied: ['passed'] }, { isCalled: true }, 'still passes'],
  ['only calls what cannot be emptied', { ...NAME, emptied: ['called'] }, { isCalled: true }, 'still passes'],
  ['gives no result and calls nothing', { ...NAME, emptied: ['no result'] }, {}, 'could not be run'],
  ['needs a name in an unknown language', NAME, { hasUnreadCode: true }, 'could not be run'],
  ['follows a move', NAME, { movesCode: true }, 'merely moved'],
  ['only names a new type', NAME, { addsDeclarations: true }, 'only for a missing name'],
])('a test that %s', (_, facts, change, reason) => {
  expect(whyDiscounted({ emptied: [], ...facts }, change)).toEqual(reason && expect.stringContaining(reason));
});

test.each([
  ['TypeError: fees.tax is not a function', '', true],
  ["AttributeError: module 'fees' has no attribute 'tax'", '', true],
  ["TypeError: fee() got an unexpected keyword argument 'rate'", '', true],
  ["'undefined' !== 'function'", "assert.equal(typeof fees.tax, 'function');", true],
  ["TypeError: Cannot read properties of null (reading 'total')", 'fee(null);', false],
  ['1 !== 2', 'assert.equal(fee(1), 2);', false],
])('whether %s is for a missing name', (message, text, expected) => {
  const change = readChange(
    { 'fees.js': 'function fee(n) {}' },
    { 'fees.js': 'function fee(n, rate) {}\nfunction tax() {}' },
  );
  expect(lacksName({ file: 'a.test.js', before: 'assertion' }, message, text, change)).toBe(expected);
});

test.each([
  ['js', "assert.doesNotMatch(readFileSync('src/fee.js', 'utf8'), /eval/);", true],
  ['ts', "const path = join(root, 'fee.ts');\nconst text = await readFile(path);", true],
  ['js', 'assert.match(fee.toString(), /abs/);', true],
  ['py', 'assert "eval" not in inspect.getsource(fee)', true],
  ['py', 'text = open(fee.__file__).read()', true],
  ['go', 'text, _ := os.ReadFile("fee.go")', true],
  ['rs', 'assert!(include_str!("../src/fee.rs").contains("abs"));', true],
  ['java', 'String text = Files.readString(Path.of("src/fee.java"));', true],
  ['js', "const { fee } = require('../src/fee.js');\nfee(readFileSync('order.json'));", false],
  ['js', "const out = execFileSync('node', ['src/fee.js']);\nassert.equal(out, readFileSync('out.txt'));", false],
  ['js', "assert.equal(fee(1).toString(), '2');", false],
])('in %s, %s reads source: %s', (extension, text, expected) => {
  const change = { files: [{ functions: [{ name: 'fee' }] }] };
  expect(readsSource(`test/a.${extension}`, text, changedFiles({}, { [`src/fee.${extension}`]: '' }), change)).toBe(
    expected,
  );
});

test('related tests are named after a file, or else lie beside it', () => {
  const tests = [
    'test/fee.test.js',
    'test/tax.test.js',
    'tests/test_fee.py',
    'shop/all_test.go',
    'src/test/FeeTest.java',
  ];
  expect(relatedTests(['src/fee/index.js', 'shop/fee.go', 'src/main/Fee.java'], tests)).toEqual([
    'test/fee.test.js',
    'shop/all_test.go',
    'src/test/FeeTest.java',
  ]);
});
