import { describe, expect, test } from 'vitest';
import { Code } from '../../../src/verify/proofs/change/code.ts';
import { planCoverage } from '../../../src/verify/proofs/coverage/collect.ts';
import { judgeCoverage, measureCoverage } from '../../../src/verify/proofs/coverage/judge.ts';
import { hitName, markedText } from '../../../src/verify/proofs/coverage/marks.ts';
import { emptyings } from '../../../src/verify/proofs/emptied.ts';
import { textOnlyEdits } from '../../../src/verify/proofs/text-only.ts';
import { changedFiles, LANGUAGES, readChange } from './change.ts';

const errors = (path, text) => Code.parse(path, text).source.errors;

/** The coverage of a change if the marks on the given lines of its first file are reached. */
function coverage(change, reached, more = {}) {
  const files = planCoverage(change);
  const hits = new Set(reached.map((line) => hitName(0, files[0].lines.get(line) ?? 0)));
  return measureCoverage({
    files,
    hits,
    canaries: [],
    unread: change.unread,
    built: [],
    isFaithful: true,
    isWhole: true,
    ...more,
  });
}

describe.each(LANGUAGES)('$path', ({ path, text }) => {
  const added = () => readChange({}, { [path]: text });

  test('is still code with its marks, each on the line that it stands for', () => {
    const marked = markedText(planCoverage(added())[0], '/marks', 0);
    expect(errors(path, marked), marked).toEqual([]);
    expect(marked.split('\n').find((line) => line.includes('n - 1'))).toMatch(/patchproof/i);
  });

  test('a branch that is not taken is named, and takes no proof away', () => {
    const found = coverage(added(), [1, 2, 3, 6]);
    expect(found).toMatchObject({ unrun: [{ path, start: 4, end: 4 }], unrunFunctions: [], unmeasured: [] });
    expect(found.lines.changed - found.lines.ran).toBe(1);
    expect(judgeCoverage(found, true)).toMatchObject({ unproven: [], notVerified: [expect.stringContaining(path)] });
  });

  test('a function that is not called takes the proof away', () => {
    expect(judgeCoverage(coverage(added(), [1]), true).unproven).toEqual([`no test ran fee in ${path}.`]);
  });

  test('is emptied of its functions, and then of its values', () => {
    const [functions, , values] = Object.values(emptyings(added())).map((way) => way.get(path));
    expect([errors(path, functions), errors(path, values)]).toEqual([[], []]);
    expect(functions).toMatch(/fee.*\s*return[\s\S]*n > LIMIT/);
    expect(values).toBe(text.replace('10', '0'));
  });

  test('as text only, has all of its text and none of its code', () => {
    const edited = textOnlyEdits(changedFiles({}, { [path]: text }), added(), new Map()).get(path);
    const { functions, items } = Code.parse(path, edited);
    expect(edited).toContain(text);
    expect(functions.length + items.length).toBe(0);
  });
});

test('new functions can be emptied without those that were there', () => {
  const change = readChange({ 'a.js': 'const f = () => 1;' }, { 'a.js': 'const f = () => 2;\nconst g = () => 3;' });
  const { functions, newFunctions } = emptyings(change);
  expect([functions, newFunctions].map((way) => way.get('a.js').match(/if \(1\)/g).length)).toEqual([2, 1]);
});

test.each([
  ['a.go', 'package a\nfunc F() (int, error) { return g() }', 'func F() (_ int, _ error) {if true { return };'],
  ['a.rs', 'fn f() -> io::Result<Vec<u8>> { g() }', 'return Ok((&Of::<Vec<u8>>'],
  ['A.java', 'class A { final int a; A(int b) { check(b); a = b; } }', 'if (false) check(b); a = b;'],
  ['a.ts', 'class A extends B { constructor() { super(); g(); } }', 'super();;if (1) return;'],
  ['a.py', 'def f():\n    """Doc."""\n    g()\n', '"""Doc."""\n    return; g()'],
])('what must stay for %s to build stays when it is emptied', (path, text, expected) => {
  expect(emptyings(readChange({}, { [path]: text })).functions.get(path)).toContain(expected);
});

test.each([
  ['for another platform', 'a_windows.go', 'package a\nfunc F() {\n\tg()\n}'],
  ['behind a feature', 'a.rs', '#[cfg(feature = "b")]\nfn f() {\n    g();\n}'],
  ['for the compiler to run', 'a.rs', 'const fn f() -> u8 {\n    1\n}'],
  ['under a test of the platform', 'a.py', 'if sys.platform == "win32":\n    def f():\n        g()\n'],
  ['in a language without a grammar', 'A.kt', 'fun f() = 1'],
])('a function %s is not measured', (_, path, text) => {
  expect(coverage(readChange({}, { [path]: text }), [])).toMatchObject({
    unrunFunctions: [],
    unmeasured: [{ paths: [path] }],
  });
});

test.each([
  ['an example', 'examples/a.js', 'export const f = () => 1;'],
  ['a type', 'a.ts', 'export interface A {\n  f(): void;\n}'],
  ['a function that has nothing to run', 'a.go', 'package a\nfunc (A) isShape() {}'],
])('%s needs no test', (_, path, text) => expect(coverage(readChange({}, { [path]: text }), [])).toBeUndefined());

test.each([
  ['whose body is deleted', 'function check(user) { deny(user); }', 'function check(user) {}'],
  ['that does not parse', 'const check = (user) => deny(user);', 'const check = (user) => deny(user;'],
])('a function %s must be run', (_, before, after) => {
  expect(coverage(readChange({ 'a.js': before }, { 'a.js': after }), []).unrunFunctions).toMatchObject([
    { name: 'check' },
  ]);
});

test.each([
  ['the marks change the results', { isFaithful: false }],
  ["not even a test's own mark is recorded", { canaries: [{ path: 'a.test.js', isHit: false }] }],
  ['a build is committed', { built: ['dist/a.js'] }],
])('silent marks show nothing if %s', (_, seen) => {
  const found = coverage(readChange({}, { 'a.js': 'export const f = () => 1;' }), [], seen);
  expect(judgeCoverage(found, true)).toMatchObject({
    unproven: [],
    notVerified: [expect.stringContaining('not measured')],
  });
});

test.each([
  ['a.js', 'function routes(app) {\n  app.get("/", (user) => {\n    check(user);\n    serve();\n  });\n}'],
  ['a.go', 'package a; func routes(app App) {\n\tapp.Get("/", func(user U) {\n\t\tcheck(user)\n\t\tserve()\n\t})\n}'],
  ['a.rs', 'fn routes(app: App) {\n  app.get("/", |user| {\n    check(user);\n    serve()\n  });\n}'],
  ['a.rs', 'fn routes(app: App) {\n  app.get("/", |user| async move {\n    check(user);\n    serve()\n  });\n}'],
  ['a.java', 'class A { void routes(App app) {\n  app.get("/", user -> {\n    check(user);\n    serve();\n  });\n} }'],
])('in %s, a changed or new handler must itself be run', (path, text) => {
  const unchecked = text.replace(/.*check.*\n/, '');
  for (const change of [readChange({ [path]: text }, { [path]: unchecked }), readChange({}, { [path]: text })]) {
    const files = planCoverage(change);
    const unrun = (...marks) =>
      measureCoverage({
        ...{ files, canaries: [], unread: [], built: [], isFaithful: true, isWhole: true },
        hits: new Set(marks.map((mark) => `0-${mark}`)),
      }).unrunFunctions.map(({ name }) => name);
    const [outer, handler] = files[0].functions.map(({ mark }) => mark);
    expect([unrun(), unrun(outer), unrun(outer, handler)]).toEqual([['routes'], ['the code at line 2'], []]);
  }
});

test('a one-line callback beside other changes need not be run', () => {
  const change = readChange({}, { 'a.js': 'function f(a) {\n  return a.load().catch((error) => { log(error); });\n}' });
  expect(planCoverage(change)[0].functions.map(({ fn }) => fn.name)).toEqual(['f']);
});
