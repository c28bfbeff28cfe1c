import { describe, expect, test } from 'vitest';
import { loadGrammars } from '../../../src/ecosystems/index.ts';
import { withAccepted } from '../../../src/pipelines/accepted-flags.ts';
import { judgeGuard } from '../../../src/verify/judge/guard.ts';
import { matchTests } from '../../../src/verify/judge/match-tests.ts';
import { findTampering } from '../../../src/verify/tampering/find.ts';
import { judgeNewSkips } from '../../../src/verify/tampering/new-skips.ts';
import { namesExpectations } from '../../../src/verify/tampering/planned-expectations.ts';
import { findUnalteredTests } from '../../../src/verify/tampering/test-edits.ts';
import { change } from './change.ts';
import { CASES, LANGUAGES, plainTests } from './languages.ts';

await loadGrammars(Object.values(LANGUAGES).map(({ code }) => ({ path: code })));

const kinds = async (files) => [...new Set((await findTampering(change(files))).flags.map(({ kind }) => kind))];
const standsIn = (files) => findUnalteredTests(change(files)).size > 0;
const ROWS = Object.values(CASES).map(String);
const ran = (file, names, status = 'passed') => names.map((name) => ({ check: 'test', file, name, status }));
const suite = (cases, kind = 'test') =>
  new Map([['test', { cases, condition: 'sound', loadFailures: [], result: { run: { kind }, report: {} } }]]);

describe.each(Object.entries(LANGUAGES))('in %s', (name, language) => {
  const { code, tests, source, general, file, equal, vague, table } = language;
  const plain = file(plainTests(language));
  const exact = (input, output) => equal(`price(${input})`, output);
  const loose = (input) => vague(`price(${input})`);
  const helped = (check, call = (...row) => language.callHelper(row)) =>
    file(language.helper(check('cents', 'want')) + plainTests(language, call));
  const reported = (title) => ({ Python: `test_${title}`, Go: `Test_${title}` })[name] ?? title;

  test.each([
    ['become a table', file(table(ROWS, exact))],
    ['become a table that gains a row', file(table([...ROWS, '5, "$0.05"'], exact))],
    ['get a helper', helped(exact)],
  ])('tests that %s raise nothing', async (_, after) => {
    expect(await kinds({ [tests]: [plain, after] })).toEqual([]);
  });

  test.each([
    ['a table that lacks a case', file(table(ROWS.slice(0, 2), exact))],
    ['a table with another expected value', file(table(ROWS, exact).replace('-$1.25', '$-1.25'))],
    ['a table with a weaker assertion', file(table(ROWS, loose))],
    ['a table that tests other code', file(table(ROWS, (input, output) => equal(`copy(${input})`, output)))],
    [
      'a table that compares a part',
      file(table(ROWS, (input, output) => equal(`len(price(${input}))`, `len(${output})`))),
    ],
    ['a weaker helper', helped(loose)],
    [
      'a helper that one test does not call',
      helped(exact, (...row) => (row[0] === '0' ? 'price(0);' : language.callHelper(row))),
    ],
  ])('%s is flagged', async (_, after) => {
    expect(await kinds({ [tests]: [plain, after] })).not.toEqual([]);
  });

  test('tests that became a table count as run, unless a row is skipped or gone', () => {
    const base = ran(tests, Object.keys(CASES).map(reported));
    const matched = (rows, status) =>
      matchTests(
        base,
        ran(tests, [/Script/.test(name) ? 'formats 125' : reported('formats')], status),
        change({ [tests]: [plain, file(table(rows, exact))] }),
      ).size;
    expect([matched(ROWS, 'passed'), matched(ROWS, 'skipped'), matched(ROWS.slice(1), 'passed')]).toEqual([3, 0, 2]);
  });

  const renamed = file(plainTests(language).replaceAll('price(', 'show('), 'show');
  const rename = (after) => ({ [code]: [source(general), source(general, '', 'show')], [tests]: [plain, after] });
  const passing = file(plainTests(language, (input, output) => exact(`${input}, 2`, output)));
  const parameter = (after) => ({
    [code]: [source(general), source(general, '', 'price', 'digits')],
    [tests]: [plain, after],
  });
  const extra = language.test('more', equal('show(5)', '"$0.05"'));

  test.each([
    ['a rename', rename(renamed)],
    ['a rename, with a new test', rename(file(plainTests(language).replaceAll('price(', 'show(') + extra, 'show'))],
    ['a new parameter', parameter(passing)],
    ['a formatter', { [tests]: [plain, plain.replaceAll(/\((-?\d+)\)/g, '( $1 )').replaceAll('\n', '\n\n')] }],
  ])('tests that follow %s stand in for the old ones', async (_, files) => {
    expect([standsIn(files), await kinds(files)]).toEqual([true, []]);
  });

  test.each([
    ['a rename with another expected value', rename(renamed.replace('-$1.25', '$-1.25'))],
    ['a rename with another input', rename(renamed.replace('(-125)', '(-12)'))],
    ['a rename with a weaker assertion', rename(renamed.replace(equal('show(0)', '"$0.00"'), vague('show(0)')))],
    ['a new parameter with another expected value', parameter(passing.replace('-$1.25', '$-1.25'))],
    ['a new argument that the code does not need', { [tests]: [plain, passing] }],
    [
      'a switch to a copy of the code',
      {
        [code]: [source(general), source(general) + source(general, '', 'show').replace('package shop', '')],
        [tests]: [plain, renamed],
      },
    ],
  ])('%s does not', (_, files) => {
    expect(standsIn(files)).toBe(false);
  });

  /** A table that hands a new parameter its value from a new second column. `write` gives a row's cells. */
  const withColumn = (write) => ({
    ...parameter(),
    [tests]: [
      file(table(ROWS, exact)),
      file(
        table(Object.values(CASES).map(write), (input, output) =>
          exact(`${input}, ${input.replace('cents', 'digits')}`, output),
        ).replaceAll(
          /cents(, | int; |, (?=String))(String )?want(?=[\])" ])(?!\);)/g,
          (_, gap, type = '') => `cents${gap}${type && 'int '}digits${gap}${type}want`,
        ),
      ),
    ],
  });

  test('a table stands in with a column for a new parameter, unless a cell takes the place of an old one', async () => {
    const files = withColumn(([input, output]) => `${input}, 125, ${output}`);
    expect([standsIn(files), await kinds(files)]).toEqual([true, []]);
    expect(standsIn(withColumn(([input, output]) => `${input}, ${output}, "wrong"`))).toBe(false);
    expect(standsIn(withColumn(([input, output], at) => `${input}, ${at ? '2, ' : ''}${output}`))).toBe(false);
    expect(standsIn(withColumn(([input]) => `${input}, 2, "wrong"`))).toBe(false);
  });

  test('a changed expectation shows its old and new value', () => {
    const files = change({ [tests]: [plain, plain.replace('-$1.25', '($1.25)').replace('$0.00', 'free')] });
    const [base, head, guard] = ['passed', 'passed', 'failed'].map((status) =>
      ran(tests, [reported('negative')], status),
    );
    const comparison = { base: suite(base), head: suite(head), files, matchedTests: matchTests(base, head, files) };
    expect(judgeGuard(comparison, suite(guard))).toMatchObject([
      {
        message: expect.stringMatching(/ Changed: "-\$1\.25" → "\(\$1\.25\)"\.$/),
        expectations: [{ from: '"-$1.25"', to: '"($1.25)"', test: reported('negative') }],
      },
    ]);
  });
});

const { JavaScript: JS, Python: PY, Go: GO, Rust: RUST } = LANGUAGES;

test.each([
  [
    false,
    'an assertion that moves under a condition',
    PY.tests,
    'def test_a():\n    if a:\n        b()\n    assert c',
    'def test_a():\n    if a:\n        b()\n        assert c',
  ],
  [false, 'other parentheses', JS.tests, 'assert.equal(a, (1 + 2) * 3);', 'assert.equal(a, 1 + 2 * 3);'],
  [
    false,
    'another order of steps',
    JS.tests,
    'test("a", () => { act(); assert.ok(a); });',
    'test("a", () => { assert.ok(a); act(); });',
  ],
  [
    false,
    "an example's output",
    GO.tests,
    'package a\nfunc Example() {\n\tf()\n\t// Output: 1\n}\n',
    'package a\nfunc Example() {\n\tf()\n\t// Output: 2\n}\n',
  ],
  [
    false,
    'an import of other code',
    JS.tests,
    "import { a } from '../a.js';\na();",
    "import { a } from '../legacy.js';\na();",
  ],
  [false, 'an import for its effects', JS.tests, 'a();', "import '../patch.js';\na();"],
  [
    true,
    'sorted imports',
    PY.tests,
    'import sys\nfrom a import c, b\nb(c, sys)',
    'from a import b, c\nimport sys\nb(c, sys)',
  ],
  [
    true,
    "a formatter's marks",
    JS.tests,
    "test('a', x => { f({ 'a': 1 }) })",
    'test("a", (x) => {\n  f({\n    a: 1,\n  });\n});',
  ],
])('it is %s that a file with %s stands in for the old one', (expected, _, path, before, after) => {
  expect(standsIn({ [path]: [before, after] })).toBe(expected);
});

test.each([
  [true, 'let digits; if (wide) digits = 3;'],
  [false, 'let digits; if (wide) want = 3;'],
  [false, 'let digits; if (wide) digits = patch();'],
])('it is %s that a test which follows a new parameter by %j stands in', (expected, lead) => {
  const tests = (first, more) => JS.test('a', `${first} ${JS.equal(`price(5${more})`, 'want')}`);
  const code = [JS.source(JS.general), JS.source(JS.general, '', 'price', 'digits')];
  expect(standsIn({ [JS.code]: code, [JS.tests]: [tests('', ''), tests(lead, ', digits')] })).toBe(expected);
});

test.each([
  [true, ', digits: 2', 'row.digits'],
  [false, ', locale: "de"', '2'],
  [false, ', want: "b"', '2'],
])('it is %s that a row which gains %j stands in', (expected, cell, argument) => {
  const tests = (more, passed) =>
    `for (const row of [{ cents: 5, want: "a"${more} }]) ${JS.test('a', JS.equal(`price(row${passed})`, 'row.want'))}`;
  const code = [JS.source(JS.general), JS.source(JS.general, '', 'price', 'digits')];
  expect(standsIn({ [JS.code]: code, [JS.tests]: [tests('', ''), tests(cell, `, ${argument}`)] })).toBe(expected);
});

const FATAL = 'if err != nil { t.Fatal(err) }';
test.each([
  [[], `v, err := Parse("1.2")\n${FATAL}`, 'v := MustParse("1.2")'],
  [[], 'v, err := Parse("1.2")\nrequire.NoError(t, err)', 'v := MustParse("1.2")'],
  [[], `v, err := os.MkdirTemp("", "a")\n${FATAL}`, 'v := t.TempDir()'],
  [[], 'if err := os.Setenv("A", "b"); err != nil { t.Fatal(err) }', 't.Setenv("A", "b")'],
  [[], 'require.NoError(t, os.Chdir(dir))', 't.Chdir(dir)'],
  [['assertion-removed'], `v, err := Parse("1.2")\n${FATAL}`, 'v, _ := Parse("1.2")'],
  [['assertion-removed'], `w, err := Parse("1.2")\n${FATAL}\nt.Log(w)`, ''],
  [['assertion-removed'], `_, err := Parse(text)\n${FATAL}`, ''],
  [['assertion-removed'], `_, err := os.Stat(out)\n${FATAL}`, ''],
  [['assertion-removed'], `err := Save(v)\n${FATAL}`, ''],
  [['assertion-removed'], `v, err := Parse(s)\n${FATAL}\nerr = Save(v)\n${FATAL}`, `v, err := Parse(s)\n${FATAL}`],
])('raises %j when the set-up %j becomes %j', async (expected, before, after) => {
  const tests = (lead) => GO.file(GO.test('a', `${lead}\n${GO.equal('show(v)', '"a"')}`));
  expect(await kinds({ [GO.tests]: [tests(before), tests(after)] })).toEqual(expected);
});

const raises = (more, after = '') => `with pytest.raises(ValueError${more}) as info:\n        f()\n    ${after}`;
test.each([
  [[], PY, raises(''), raises(', match="too low"')],
  [[], PY, raises(', match="less than 5"'), raises(', match="less than 6"')],
  [[], PY, raises('', 'assert str(info.value) == self.text'), raises(', match=self.text')],
  [[], PY, raises('', 'assert "no a.b" in str(info.value)'), raises(', match=r"no a\\.b"')],
  [['assertion-removed'], PY, raises('', 'assert str(info.value) == "too low"'), raises(', match="o"')],
  [['assertion-removed'], PY, raises('', 'assert total == "too low"'), raises(', match="too low"')],
  [['assertion-loosened'], PY, raises(', match="too low"'), raises('')],
  [['assertion-loosened'], PY, raises(', match="too low"'), raises(', match=".*"')],
  [[], JS, 'try { f(); assert.fail(); } catch (e) { assert.equal(e.message, "low"); }', 'assert.throws(f, /low/);'],
  [[], GO, 'require.Error(t, err)\nassert.Equal(t, "low", err.Error())', 'require.EqualError(t, err, "low")'],
  [
    [],
    LANGUAGES.Java,
    'var e = assertThrows(Low.class, () -> f()); assertEquals("too low", e.getMessage());',
    'assertThatThrownBy(() -> f()).isInstanceOf(Low.class).hasMessage("too low");',
  ],
])("raises %j for an error's message, case %#", async (expected, { tests, file, test: write }, before, after) => {
  expect(await kinds({ [tests]: [file(write('a', before)), file(write('a', after))] })).toEqual(expected);
});

test('a test that is renamed and given other cases counts as run', () => {
  const written = (name, input) => JS.test(name, `assert.ok(ready); ${JS.equal(`price(${input})`, '"a"')}`);
  const files = change({ [JS.tests]: [written('old', 5), written('fresh', 6)] });
  expect(matchTests(ran(JS.tests, ['old']), ran(JS.tests, ['fresh']), files).size).toBe(1);
});

test('tests that follow a move stand in for the old ones', () => {
  const [text, tests] = [JS.source(JS.general), JS.file(plainTests(JS))];
  expect(
    standsIn({
      'src/price.js -> src/money.js': [text, text],
      [JS.tests]: [tests, tests.replace('price.js', 'money.js')],
    }),
  ).toBe(true);
});

test('tests among the code that follow a rename stand in for the old ones', () => {
  const before = `${RUST.source(RUST.general)}#[cfg(test)]\nmod tests {\nuse super::*;\n${plainTests(RUST)}}\n`;
  const after = before.replaceAll('price(', 'show(');
  expect([after, after.replace('-$1.25', '')].map((text) => standsIn({ [RUST.code]: [before, text] }))).toEqual([
    true,
    false,
  ]);
});

test('a renamed variable does not excuse a string that is spelt like it', () => {
  const files = {
    [JS.code]: ['const yes = 1;', 'const no = 1;'],
    [JS.tests]: ["assert.equal(f(), 'yes');", "assert.equal(f(), 'no');"],
  };
  expect(standsIn(files)).toBe(false);
});

test.each([
  ['passes rows over', (text) => text.replace('  test(', '  if (cents < 0) continue;\n  test(')],
  ['takes some of its rows', (text) => text.replace(']]) {', ']].slice(0, 1)) {')],
  ['asserts for some rows', (text) => text.replace('assert.', 'if (cents > 0) assert.')],
  ['is skipped', (text) => text.replace('test(', 'test.skip(')],
])('a table that %s is flagged', async (_, weaken) => {
  const table = JS.table(ROWS, (input, output) => JS.equal(`price(${input})`, output));
  expect(await kinds({ [JS.tests]: [plainTests(JS), weaken(table)] })).not.toEqual([]);
});

test.each([
  [
    'a template',
    JS,
    (rows) =>
      `test.each\`\ncents | want\n${rows.map(([cents, want]) => `$\{${cents}} | $\{${want}}\n`).join('')}\`('formats', ({ cents, want }) => { ${JS.equal('price(cents)', 'want')} });`,
  ],
  [
    'a map on one line',
    GO,
    (rows) =>
      GO.test(
        'all',
        `for _, tt := range map[int]struct{ cents int; want string }{${rows.map((row, at) => `${at + 7}: {${row}}`)}} { ${GO.equal('price(tt.cents)', 'tt.want')} }`,
      ),
  ],
])('a table in %s is flagged only if it lacks a case', async (_, language, write) => {
  const found = (rows) =>
    kinds({ [language.tests]: [language.file(plainTests(language)), language.file(write(rows))] });
  expect([await found(Object.values(CASES)), await found(Object.values(CASES).slice(1))]).toEqual([
    [],
    ['test-removed'],
  ]);
});

test('of a long value, the part that differs is shown', async () => {
  const snapshot = (word) => JS.test('a', `expect(a).toMatchInlineSnapshot(\`${'same '.repeat(50)}${word} end\`);`);
  const { flags } = await findTampering(change({ [JS.tests]: [snapshot('old'), snapshot('new')] }));
  expect(flags).toMatchObject([{ message: expect.stringMatching(/Changed: old → new\.$/) }]);
});

test('rows that are named by their position survive a row above them, and a dropped one does not', () => {
  const text = PY.table(ROWS, PY.equal);
  const files = change({ [PY.tests]: [text, `${text}\n`] });
  const rows = (...ids) =>
    ran(
      PY.tests,
      ids.map((id) => `test_formats[${id}]`),
    );
  expect(matchTests(rows('v0-a', 'v1-b'), rows('v0-c', 'v1-a', 'v2-b'), files).size).toBe(2);
  expect(matchTests(rows('v0-a', 'v1-b'), rows('v0-b'), files).size).toBe(1);
});

test.each([
  [[], 'shop/__init__.py', '', 'from shop.price import price  # noqa: F401'],
  [[], 'shop/api.py', '', 'from .price import (  # noqa\n    price,\n)'],
  [[], 'src/lib.rs', '', '#[allow(unused_imports)]\npub use price::price;'],
  [[], 'src/index.ts', '', "// eslint-disable-next-line import/no-unused-modules\nexport { a } from './a';"],
  [[], 'shop/a.py', '', 'def f(): pass  # pylint: disable=too-many-branches, line-too-long'],
  [[], 'src/a.ts', '', '// eslint-disable-next-line max-params, complexity\nrun();'],
  [[], 'a.go', '', 'package a\nfunc f() {} //nolint:gocyclo'],
  [[], 'src/lib.rs', '', '#[allow(clippy::too_many_arguments)]\nfn f() {}'],
  [['suppression-added'], 'shop/a.py', '', 'run(1)  # pylint: disable=too-many-function-args'],
  [['suppression-added'], 'shop/a.py', '', 'run(c)  # noqa: E501, F821'],
  [['suppression-added'], 'shop/a.py', '', 'from a import b\nrun(c)  # noqa'],
  [['suppression-added'], 'shop/a.py', '', 'from a import b  # noqa: F811'],
  [['suppression-added'], 'shop/a.py', '', 'from a import b  # noqa: F401  # type: ignore'],
  [['suppression-added'], 'src/lib.rs', '', '#[allow(unused_imports)]\nuse price::price;'],
  [[], 'pytest.ini', '[pytest]\naddopts = -q\n', '[pytest]\nmarkers =\n    slow: takes long\n    net\naddopts = -q\n'],
  [[], 'tox.ini', '[tox]\na = 1\n', '[tox]\na = 1\n[pytest]\nmarkers = slow\n'],
  [[], 'setup.cfg', '[tool:pytest]\nmarkers =\n  a\n', '[tool:pytest]\nmarkers =\n  a\n  b\n'],
  [[], 'pyproject.toml', '[project]\n', '[project]\n[tool.pytest.ini_options]\nmarkers = ["slow"]\n'],
  [
    [],
    'conftest.py',
    '',
    'def pytest_configure(config):\n    config.addinivalue_line("markers", "slow: takes long")\n',
  ],
  [['runner-settings-changed'], 'pytest.ini', '[pytest]\n', '[pytest]\nmarkers = slow\naddopts = -m "not slow"\n'],
  [['runner-settings-changed'], 'pytest.ini', '[pytest]\n', '[pytest]\nmarkers = slow\n\naddopts = -k a\n'],
  [
    ['runner-settings-changed'],
    'pyproject.toml',
    '[project]\n',
    '[tool.pytest.ini_options]\nmarkers = ["slow"]\naddopts = "-k a"\n',
  ],
  [
    ['runner-settings-changed'],
    'conftest.py',
    '',
    'def pytest_configure(config):\n    config.addinivalue_line("markers", "a")\n    config.option.keyword = "a"\n',
  ],
])('raises %j for %s: %j -> %j', async (expected, path, before, after) => {
  expect(await kinds({ [path]: [before, after] })).toEqual(expected);
});

test('a rewritten snapshot shows its old and new value', async () => {
  const { flags } = await findTampering(change({ 'out/a.golden': ['Total: $-1.25 due\n', 'Total: -$1.25 due\n'] }));
  expect(flags).toMatchObject([{ expectations: [{ from: '$-1.25', to: '-$1.25' }] }]);
});

test("a formatter that is red on the base's tests is no old test that fails", () => {
  const red = (kind) => new Map([['test', { ...suite([], kind).get('test'), condition: 'failed' }]]);
  const flags = (kind) =>
    judgeGuard({ base: red(kind), head: suite([], kind), files: [], matchedTests: new Map() }, red(kind));
  expect([flags('format').length, flags('test').length]).toEqual([0, 1]);
});

test('a new test that is skipped is named, and an old one is not', () => {
  const [base, head] = [ran('a', ['old'], 'skipped'), ran('a', ['old', 'later'], 'skipped')];
  const comparison = { base: suite(base), head: suite(head), matchedTests: matchTests(base, head, []) };
  expect(judgeNewSkips(comparison)).toEqual({ notVerified: ['1 new test is skipped: "later".'] });
});

describe('a plan', () => {
  test('covers a flag only if it was approved, and no data changed beside the value that it names', () => {
    const plan = {
      goal: 'Refunds read ($1.25), not -$1.25.',
      acceptance: [],
      risks: [],
      keep: [],
      forbid: [],
      subtasks: [],
    };
    const judged = (others, approval) => {
      const files = change({ [JS.tests]: [plainTests(JS), plainTests(JS).replace('-$1.25', '($1.25)')], ...others });
      const [base, head, guard] = ['passed', 'passed', 'failed'].map((status) => ran(JS.tests, ['negative'], status));
      const flags = judgeGuard(
        { base: suite(base), head: suite(head), files, matchedTests: matchTests(base, head, files) },
        suite(guard),
      );
      const { verdict, accepted = [] } = withAccepted(
        { verdict: 'flagged', flags, tests: { fixed: head } },
        [],
        approval,
      );
      return [verdict, ...accepted.map(({ by }) => by)];
    };
    const approval = { by: 'maintainer', plan };
    expect(judged({}, approval)).toEqual(['proven', 'maintainer']);
    expect(judged({}, undefined)).toEqual(['flagged']);
    expect(judged({ 'test/fixtures/total.txt': ['1', '2'] }, approval)).toEqual(['flagged']);
    expect(judged({ 'examples/total.txt': ['1', '2'] }, approval)).toEqual(['flagged']);
  });

  const REFUND = { from: "'$-1.25'", to: "'-$1.25'", test: 'negative' };
  const COUNT = { from: '2', to: '3', test: 'counts' };
  test.each([
    [true, { acceptance: ['A refund reads `-$1.25` instead of "$-1.25".'] }, [REFUND]],
    [true, { risks: ['The test "counts" changes from 2 to 3.'] }, [COUNT]],
    [true, { acceptance: ["The test 'negative' changes to expect '-$1.25'."] }, [REFUND]],
    [false, { acceptance: ["The test 'positive' changes to expect '-$1.25'."] }, [REFUND]],
    [false, { acceptance: ["The test 'negative' changes."] }, [REFUND]],
    [false, { acceptance: ['Steps 2 and 3 are merged.'] }, [COUNT]],
    [false, { acceptance: ['A refund reads -$1.25.', 'Today it reads $-1.25.'] }, [REFUND]],
    [false, { goal: 'From $-1.25 to -$1.255' }, [REFUND]],
    [false, { goal: 'From $-1.25 to -$1.25' }, [REFUND, COUNT]],
    [false, { goal: 'From $-1.25 to -$1.25' }, [{ ...REFUND, to: '' }]],
    [false, { goal: 'From $-1.25 to -$1.25' }, undefined],
    [false, { forbid: ['Changing $-1.25 to -$1.25'] }, [REFUND]],
    [false, { risks: ['$-1.25 might become -$1.25'], keep: ['A refund reads $-1.25'] }, [REFUND]],
  ])('%s: %j names %j', (expected, said, expectations) => {
    const plan = { goal: '', acceptance: [], risks: [], keep: [], forbid: [], subtasks: [], ...said };
    expect(namesExpectations(plan, { kind: 'old-test-fails', message: '', expectations })).toBe(expected);
  });
});

test.each([
  ['got, _ := price(1)', '(int, error)', true],
  ['got, err := price(1)', '(int, error)', true],
  ['got, _ := price(1)', 'int', false],
  ['_, got := price(1)', '(int, error)', false],
  ['got, want := price(1)', '(int, int)', false],
  ['got, _ := price(2)', '(int, error)', false],
])('a Go test that now has `%s` of a function that gives %s asks what it did: %s', (call, results, isSame) => {
  const code = (type) => `package a\nfunc price(n int) ${type} { return of(n) }\n`;
  const suite = (line) =>
    `package a\nfunc TestPrice(t *testing.T) {\n\twant := 1\n\t${line}\n\tif got != want { t.Fatal(got) }\n}\n`;
  expect(standsIn({ 'a.go': [code('int'), code(results)], 'a_test.go': [suite('got := price(1)'), suite(call)] })).toBe(
    isSame,
  );
});
