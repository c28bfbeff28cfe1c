import { describe, expect, test } from 'vitest';
import { fileKind, isProduct } from '../../../src/verify/proofs/change/file-kinds.ts';
import { LANGUAGES, readChange } from './change.ts';

const functions = ({ files }) => files.flatMap((file) => file.functions.map(({ name }) => name));
const items = ({ files }) => files.flatMap((file) => file.items.map(({ type }) => type));

describe.each(LANGUAGES)('$path', ({ path, text, comment }) => {
  const edited = (after) => readChange({ [path]: text }, { [path]: after });

  test('a comment and other layout change nothing', () => {
    const change = edited(`${comment} Handles large orders.\n${text.replace('n * 2', '(n  *  2)')}\n\n`);
    expect([...change.inert]).toEqual([path]);
  });

  test.each([
    ['an operator', 'n > LIMIT', 'n >= LIMIT'],
    ['the order of operands', 'n - 1', '1 - n'],
    ['a deletion', 'n * 2', 'n'],
  ])('%s changes the function', (_, from, to) => {
    const change = edited(text.replace(from, to));
    expect([functions(change), items(change)]).toEqual([['fee'], []]);
  });

  test('a constant changes no function', () => {
    const change = edited(text.replace('10', '20'));
    expect([functions(change), items(change).length]).toEqual([[], 1]);
  });

  test.each([
    ['the function', /fee/g, 'charge'],
    ['a constant and its uses', /LIMIT/g, 'MAX'],
    ['a parameter', /\bn\b/g, 'count'],
  ])('renaming %s only moves code', (_, from, to) => {
    const change = edited(text.replace(from, to));
    expect([functions(change), items(change), change.movesCode]).toEqual([[], [], true]);
  });

  test('a move to another file changes no function, unless it is edited on the way', () => {
    const moved = (after) => readChange({ [path]: text }, { [path.replace('fee', 'cost')]: after });
    expect([functions(moved(text)), items(moved(text)), moved(text).movesCode]).toEqual([[], [], true]);
    expect(moved(text).added.outer).toContain('fee');
    expect(functions(moved(text.replace('* 2', '* 3')))).toEqual(['fee']);
  });
});

test.each([
  ['parentheses that matter', 'a.js', 'const f = (a) => (a + 1) * 2;', 'const f = (a) => a + 1 * 2;', ['f']],
  ['swapped parameters', 'a.js', 'function f(a, b) { return a - b; }', 'function f(b, a) { return a - b; }', ['f']],
  ['a quote that becomes a template', 'a.js', `const f = (a) => '\${a}';`, `const f = (a) => \`\${a}\`;`, ['f']],
  ['another style of quotes', 'a.js', "const f = () => 'a';", 'const f = () => "a";', []],
  ['a lost bracket', 'a.js', 'const f = (a) => g(a);', 'const f = (a) => g(a;', ['f']],
  [
    'a method named like a variable',
    'a.js',
    'const f = (min) => Math.min(min);',
    'const f = (max) => Math.max(max);',
    ['f'],
  ],
  ['a rename to a name in use', 'a.js', 'function f() { a.g(); }', 'function g() { a.g(); }', []],
  [
    'a rename that a message follows',
    'a.js',
    'function f() { die("f failed"); }',
    'function g() { die("g failed"); }',
    [],
  ],
  ['a rename and another key', 'a.js', 'function f() { get("f"); }', 'function g() { get("g"); }', ['g']],
  ['a callback', 'a.js', 'const f = (a) => a.map((b) => b);', 'const f = (a) => a.map((b) => -b);', ['f']],
  ['an inner function', 'a.js', 'function f() { const g = () => 1; }', 'function f() { const g = () => 2; }', ['g']],
  ['an annotation', 'a.ts', 'function f(a: string) { return a; }', 'function f(a: string | null) { return a; }', []],
  ['an annotation', 'a.py', 'def f(a):\n    return a\n', 'def f(a: int) -> int:\n    return a\n', []],
  ['indentation', 'a.py', 'def f(a):\n  if a:\n    g()\n  h()\n', 'def f(a):\n  if a:\n    g()\n    h()\n', ['f']],
  ['a decorator', 'a.py', '@login_required\ndef f():\n    g()\n', 'def f():\n    g()\n', ['f']],
  ['a docstring', 'a.py', 'def f():\n    g()\n', 'def f():\n    """Calls g."""\n    g()\n', []],
  ['a test among the code', 'a.rs', 'fn f() { g() }', 'fn f() { g() }\n#[cfg(test)]\nmod tests { fn t() { f() } }', []],
])('%s in %s', (_, path, before, after, changed) => {
  expect(functions(readChange({ [path]: before }, { [path]: after }))).toEqual(changed);
});

test.each([
  ['a type', 'a.ts', 'type A = string;', 'type A = string | null;', { altersDeclarations: true }],
  ['a signature', 'a.ts', 'function f(a: 1) { g(); }', 'function f(a: 2) { g(); }', { altersDeclarations: true }],
  ['a derived trait', 'a.rs', 'struct A;', '#[derive(Clone)]\nstruct A;', { altersDeclarations: true }],
  ['an export', 'a.js', 'function f() {}', 'export function f() {}', { movesCode: true, altersDeclarations: false }],
  ['an import', 'a.py', 'def f(): os.sync()', 'import os\ndef f(): os.sync()', { movesCode: false, inert: new Set() }],
  ['a directive', 'a.go', 'package a\n//go:embed a\nvar A T', 'package a\n//go:embed b\nvar A T', { inert: new Set() }],
  ['a comment', 'a.sh', 'echo a\n', '# Greets.\necho a\n', { inert: new Set(['a.sh']) }],
  ['code without a grammar', 'A.kt', 'val a = 1\n', 'val a = 2\n', { unread: ['A.kt'] }],
])('%s in %s', (_, path, before, after, expected) => {
  const { files, ...change } = readChange({ [path]: before }, { [path]: after });
  expect(change).toMatchObject(expected);
});

test.each([
  ['README.md', 'prose'],
  ['examples/report.txt', 'prose'],
  ['cases/sum.expected.json', 'prose'],
  ['src/templates/welcome.md', 'data'],
  ['src/rates.json', 'data'],
  ['dist/index.js', 'data'],
  ['src/App.vue', 'other code'],
  ['src/history.js', 'code'],
])('%s is %s', (path, kind) => expect(fileKind({ path, type: 'text', before: '', after: 'a' })).toBe(kind));

test.each([
  ['examples/server.js', false],
  ['packages/a/scripts/release.js', false],
  ['vite.config.ts', false],
  ['build.rs', false],
  ['src/index.d.ts', false],
  ['src/main/java/com/example/Shop.java', true],
  ['src/scripts/loader.js', true],
])('%s is product code: %s', (path, expected) => expect(isProduct(path)).toBe(expected));

test.each([
  [
    'a.js',
    'export function fee(n) { return -n; }',
    'export function cost(n) { return -n; }\nexport const fee = cost;',
    [],
  ],
  ['a.js', 'export const fee = (n) => -n;', 'export const cost = (n) => -n;\nexport const fee = cost;', []],
  ['a.py', 'def fee(n): return -n', 'def cost(n): return -n\nfee = cost', []],
  ['a.py', 'def fee(n): return -n', 'def cost(n): return -n\ndef fee(n): return cost(n)', ['fee']],
])('a rename in %s that keeps the old name is still a rename', (path, before, after, changed) => {
  const change = readChange({ [path]: before }, { [path]: after });
  expect(functions(change)).toEqual(changed);
  expect([change.movesCode, change.addsDeclarations, change.altersDeclarations]).toEqual([true, false, false]);
});
