import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readDiagnostics } from '../../../src/verify/output/diagnostics.ts';
import { changed, judged, pass, printed, suite } from './observations.ts';

const output = (tool) => readFileSync(new URL(`tool-output/${tool}.txt`, import.meta.url), 'utf8');
const places = (log, command = 'it') =>
  readDiagnostics(command, log).found.map(({ path, line }) => (line ? `${path}:${line}` : path));

describe.each([
  ['tsc', 'src/a.ts:1 src/a.ts:2'],
  ['tsc-pretty', 'src/a.ts:1 src/a.ts:2'],
  ['eslint', 'src/a.js:2 src/a.js:3'],
  ['biome', 'src/a.js:2 src/a.js:3 src/a.js'],
  ['biome-github', 'src/a.js:2 src/a.js:3 src/a.js:1'],
  ['prettier', 'src/a.js'],
  ['ruff', 'src/a.py:1 src/a.py:5'],
  ['ruff-concise', 'src/a.py:1 src/a.py:5'],
  ['ruff-format', 'src/a.py:5'],
  ['flake8', 'src/a.py:1 src/a.py:5 src/a.py:5'],
  ['mypy', 'src/a.py:5'],
  ['pyright', 'src/a.py:5'],
  ['pylint', 'src/a.py:1 src/a.py:4 src/a.py:5 src/a.py:4 src/a.py:1'],
  ['black', 'src/a.py'],
  ['go-build', 'b.go:3'],
  ['go-vet', 'b.go:3'],
  ['gofmt', 'p/a.go'],
  ['gofmt-diff', 'p/a.go'],
  ['golangci-lint', 'p/a.go:7'],
  ['rustc', 'src/lib.rs:2'],
  ['clippy', 'src/lib.rs:2 src/lib.rs:3'],
  ['rustfmt', 'src/lib.rs:1'],
  ['javac', 'mv/src/main/java/A.java:2'],
  ['maven', 'src/main/java/A.java:2'],
  ['checkstyle', 'src/main/java/A.java:2 src/main/java/A.java:7'],
  ['gcc', 'src/a.c:3'],
  ['rubocop', 'Gemfile:1 lib/a.rb:2'],
])('%s', (tool, wanted) => {
  const log = `${tool === 'gofmt' ? 'gofmt -l .\n' : ''}${output(tool)}`;
  const path = wanted.split(' ').at(-1).split(':')[0];
  const inFile = (other) => log.replaceAll(path, other);
  const other = path.replace(/\w+\.(\w+)$/, 'new.$1');

  test('has its errors read, alone or behind a task runner', () => {
    expect(places(log)).toEqual(wanted.split(' '));
    expect(places(log.replace(/^/gm, '@shop/web:lint: '))).toEqual(wanted.split(' '));
  });

  test('fails a change for the same problem in a new file, and names it', () => {
    const files = [changed(other, '', 'x', { status: 'added' })];
    const { verdict, reasons } = judged({ base: printed(log), head: printed(`${log}\n${inFile(other)}`), files });
    expect([verdict, reasons[0]]).toEqual(['failed', expect.stringContaining(other)]);
  });

  test('finds nothing new when the file is renamed and its lines shift', () => {
    const shifted = inFile(other).replace(/(\.\w+[:(]\[?|^ +|line=)(\d)(?=[:,\]])/gm, '$11$2');
    const files = [changed(other, 'x', 'y', { status: 'renamed', from: path })];
    expect(judged({ base: printed(log), head: printed(shifted), files })).toMatchObject({
      failures: [],
      notVerified: [expect.stringContaining('no new one')],
    });
  });
});

const ANY = (line, path = 'a.ts') => `${path}(${line},1): error TS7006: Parameter 'x' implicitly has an 'any' type.\n`;
const ESLINT = (...severities) =>
  `a.js\n${severities.map((one, at) => `  ${at + 1}:1  ${one}  Bad ${one}  rule-${one}\n`).join('')}`;
const CARGO = (path, name) =>
  `error[E0425]: cannot find value \`${name}\`\n --> ${path}:1:1\n\nerror: could not compile \`x\`\n`;
const CAPPED = (total) => `${ANY(1)}Diagnostics not shown: ${total - 1}.\nFound ${total} errors.\n`;

test.each([
  ['a second identical diagnostic', ANY(1), ANY(1) + ANY(2), {}, 'failures'],
  ['one mended and another made', ANY(1), 'a.ts(1,1): error TS2304: No name.', {}, 'failures'],
  ['one mended, and a caller broken elsewhere', ANY(1), ANY(1, 'b.ts'), {}, 'failures'],
  ['another order', ANY(1) + ANY(1, 'b.ts'), ANY(1, 'b.ts') + ANY(1), {}, 'notVerified'],
  ['another measure', 'a.py:1:1: E501 too long (93 > 88)', 'a.py:4:1: E501 too long (95 > 88)', {}, 'notVerified'],
  [
    'a type renamed elsewhere',
    "a.ts(1,1): error TS2322: Not 'A'.",
    "a.ts(1,1): error TS2322: Not 'B'.",
    {},
    'notVerified',
  ],
  [
    'another checkout',
    ANY(1, '/tmp/run-aaaaaa/w1/repo/a.ts'),
    ANY(1, '/tmp/run-bbbbbb/w2/repo/a.ts'),
    {},
    'notVerified',
  ],
  ['a new warning', ESLINT('error'), ESLINT('error', 'warning'), {}, 'notVerified'],
  [
    'a new warning that is denied',
    ESLINT('error'),
    ESLINT('error', 'warning'),
    { check: { command: 'eslint --max-warnings 0' } },
    'failures',
  ],
  [
    'a warning beside a failure that cannot be read',
    'ld failed',
    'a.c:1:1: warning: unused\nld failed',
    { files: [changed('a.c', '', 'x')] },
    'notVerified',
  ],
  [
    'code moved with its problem',
    ANY(1),
    ANY(1, 'b.ts'),
    { files: [changed('a.ts', 'f(x)', ''), changed('b.ts', '', 'f(x)')] },
    'notVerified',
  ],
  [
    'a file renamed in a subfolder',
    ANY(1),
    ANY(1, 'b.ts'),
    { check: { cwd: 'web' }, files: [changed('web/b.ts', 'x', 'y', { from: 'web/a.ts' })] },
    'notVerified',
  ],
  [
    'an old error uncovered',
    CARGO('a.rs', 'x'),
    CARGO('b.rs', 'y'),
    { files: [changed('a.rs', 'x', 'z')] },
    'notVerified',
  ],
  [
    'an error uncovered on an old line of a changed file',
    CARGO('a.rs', 'x'),
    CARGO('b.rs', 'y'),
    { files: [changed('b.rs', 'y', 'y\nz')] },
    'gaps',
  ],
  [
    'an error on a new line, after the old one is mended',
    CARGO('a.rs', 'x'),
    CARGO('b.rs', 'y'),
    { files: [changed('b.rs', 'z', 'y')] },
    'failures',
  ],
  [
    'an error beside the one that it stops at',
    CARGO('a.rs', 'x'),
    CARGO('a.rs', 'x') + CARGO('b.rs', 'y'),
    {},
    'failures',
  ],
  [
    'what was cut from the log of the base',
    `${ANY(1)}[9 bytes of output omitted]\n`,
    ANY(1) + ANY(1, 'b.ts'),
    {},
    'notVerified',
  ],
  ['more errors than are shown', CAPPED(30), CAPPED(31), {}, 'failures'],
  ['fewer errors than are shown', CAPPED(30), CAPPED(29), {}, 'notVerified'],
  ['a new problem in a step that may fail', ANY(1), ANY(1) + ANY(2), { check: { advisory: true } }, 'notVerified'],
])('%s', (_, base, head, more, list) => {
  const found = judged({ base: printed(base), head: printed(head), ...more });
  const lists = ['failures', 'gaps', 'notVerified'].filter((one) =>
    found[one].some((text) => /red on the base/.test(text)),
  );
  expect(lists).toEqual([list]);
});

test('of two identical diagnostics, the one on the new line is named', () => {
  const files = [changed('a.ts', 'old(x)', 'fresh(x)\nold(x)')];
  const { reasons } = judged({ base: printed(ANY(1)), head: printed(ANY(1) + ANY(2)), files });
  expect(reasons[0]).toContain('1 new problem on head: a.ts:1 (TS7006');
});

test('a stack trace holds no diagnostic', () => {
  const trace = '/x/cli.js:12\n  throw error;\nError: no config\n    at load (/x/cli.js:12:3)\n  File "a.py", line 3\n';
  expect(places(trace)).toEqual([]);
});

test('nor does a list of the files that a build wrote', () => {
  expect(places('dist/index-4f2a.js\nBuild failed')).toEqual([]);
});

test('a check that passes for want of its program is named', () => {
  const side = printed('bash: line 3: buf: command not found\n', 0);
  const { notVerified, gaps } = judged({ base: side, head: side });
  expect(notVerified).toEqual([expect.stringContaining('without the program buf')]);
  expect(gaps).toEqual([expect.stringContaining('No check passes')]);
});

test.each([
  'bash: line 3: buf: command not found',
  './lint.sh: line 3: buf: command not found',
  'sh: 1: buf: not found',
])('a change that takes its program from a check is not verified: %s', (line) => {
  const sides = { base: printed('', 0), head: printed(`${line}\n`, 0) };
  expect(judged(sides).gaps.join()).not.toContain('does not lack');
  const { verdict, gaps } = judged({ ...sides, files: [changed('tools.txt', 'buf\n', '')] });
  expect(verdict).toBe('unverified');
  expect(gaps[0]).toContain('without the program buf');
});

test('a check that passes for want of a branch to compare with is named', () => {
  const side = printed("fatal: ambiguous argument 'origin/next...HEAD': unknown revision\n", 0);
  expect(judged({ base: side, head: side }).notVerified).toEqual([expect.stringContaining('the revision origin/next')]);
});

test('a suite that has to be ended is named, and is not verified if that is new', () => {
  const [exits, stays] = [suite(pass('a')), suite(pass('a'))];
  stays.checks[0].report.lingered = 1;
  const said = [expect.stringContaining('did not exit')];
  expect(judged({ base: stays, head: stays })).toMatchObject({ verdict: 'passed', notVerified: said });
  expect(judged({ base: exits, head: stays })).toMatchObject({ verdict: 'unverified', gaps: said });
  expect(judged({ base: stays, head: exits })).toMatchObject({ verdict: 'passed', notVerified: [] });
});

test('a suite that is red after a build that fails gives the cause of that build', () => {
  const [build] = printed('error: could not compile `time` due to 1 previous error\n', 1, 'build').checks;
  const side = printed('+ exit 7\n', 7, 'test');
  side.checks.unshift({ ...build, run: { ...build.run, name: 'build' } });
  const checks = side.checks.map(({ run: { name, kind } }) => ({ name, kind, cwd: '', command: name }));
  expect(judged({ base: side, head: side, checks }).gaps).toEqual([
    expect.stringMatching(/after "build", which fails.*could not compile `time`.*"toolchains:"/),
  ]);
});

test('a file that a check does not find is no program', () => {
  expect(judged({ base: printed('', 0), head: printed('warning: cache: not found\n', 0) }).verdict).toBe('passed');
});

test('a check that installs a package is told that it has no network', () => {
  const side = printed('ERROR: No matching distribution found for plugin\n', 1, 'other');
  expect(judged({ base: side, head: side }).notVerified).toEqual([expect.stringContaining('Checks have no network')]);
});

test.each([
  [{}, 1],
  [{ outsideCi: true }, 0],
])('a new problem beside old ones, for a linter with %j, fails the change or not', (check, failures) => {
  const [old, fresh] = ['a.js:1:1: error: old\n', 'b.js:1:1: error: new\n'];
  const found = judged({ base: printed(old), head: printed(old + fresh), check, files: [changed('b.js', '', 'b\n')] });
  expect(found.failures).toHaveLength(failures);
  expect([...found.failures, ...found.notVerified].join()).toContain('b.js:1');
});

test("a linter's problem that only a suite's leftovers cause is not the change's", () => {
  const old = printed('a.js:1:1: error: old\n');
  const withLeftovers = printed('a.js:1:1: error: old\ncoverage/b.js:1:1: error: new\n');
  expect(judged({ base: [old, old], head: [withLeftovers, withLeftovers] }).failures).toHaveLength(1);
  expect(judged({ base: [old, old], head: [withLeftovers, old] }).failures).toEqual([]);
  expect(judged({ base: old, head: withLeftovers, check: { outsideCi: true } }).notVerified.join()).not.toContain(
    'coverage',
  );
});
