import { describe, expect, test } from 'vitest';
import { loadGrammars } from '../../../src/ecosystems/index.ts';
import { judgeTargets } from '../../../src/verify/judge/claims.ts';
import { toOutcomes } from '../../../src/verify/judge/outcome.ts';
import { explainOutput, findObstacle } from '../../../src/verify/output/obstacles.ts';
import { changed, fail, judged, pass, printed, suite } from './observations.ts';

const OK = pass('ok');
const WRONG = 'Expected values to be strictly equal:\n\n1 !== 2';
const OLD_NODE = [{ name: 'node', reason: 'The checks ran with node 18, but .nvmrc asks for 22.' }];

describe.each([
  ['JavaScript', 'connect ECONNREFUSED 127.0.0.1:7001'],
  ['TypeScript', 'Environment variable not found: DATABASE_URL.'],
  ['Python', "KeyError: 'DATABASE_URL'"],
  ['Go', '    db_test.go:12: dial tcp 127.0.0.1:7001: connect: connection refused'],
  ['Rust', 'called `Result::unwrap()` on an `Err` value: Os { code: 111, message: "Connection refused" }'],
  ['Java', 'java.io.IOException: Cannot run program "ffmpeg": error=2, No such file or directory'],
])('a %s test that meets an obstacle', (_, message) => {
  const [old, fresh] = [fail('old', message), fail('new', message)];
  test.each([
    ['is new, like one on the base', { base: suite(OK, old), head: suite(OK, old, fresh) }, 'unverified'],
    [
      'is new, and meets it without the change',
      { base: suite(OK), before: suite(OK, fresh), head: suite(OK, fresh) },
      'unverified',
    ],
    [
      'is new, and meets it only with the change',
      { base: suite(OK), before: suite(OK, fail('new', WRONG)), head: suite(OK, fresh) },
      'failed',
    ],
    ['passed on the base', { base: suite(OK, old, pass('new')), head: suite(OK, old, fresh) }, 'failed'],
    [
      'stands beside a new test that is wrong',
      { base: suite(OK, old), head: suite(OK, old, fresh, fail('b', WRONG)) },
      'failed',
    ],
    ['is old, and other tests pass', { base: suite(OK, old), head: suite(OK, old) }, 'passed'],
    ['is old, and no test passes', { base: suite(old), head: suite(old) }, 'unverified'],
  ])('and %s', (_, states, verdict) => {
    const found = judged(states);
    expect(found.verdict).toBe(verdict);
    if (verdict === 'unverified') expect(found.reasons[0]).toMatch(/under "\w+:" in \.github\/agent\.yml/);
  });
});

const adds = (message, ...old) => ({
  base: suite(OK, ...old),
  before: suite(OK, ...old, fail('new', message)),
  head: suite(OK, ...old, fail('new', message)),
});
const breaks = (message) => ({ base: suite(OK, pass('a')), head: suite(OK, fail('a', message)) });
const GROUP_BY = 'Object.groupBy is not a function';

test.each([
  ['a new test fails for the same error as an old one', adds(GROUP_BY, fail('old', GROUP_BY)), 'unverified'],
  ['it is one old test among many that pass', adds(GROUP_BY, fail('old', GROUP_BY), pass('a'), pass('b')), 'failed'],
  ['a new test has the same wrong value as an old one', adds(WRONG, fail('old', WRONG)), 'failed'],
  [
    'it has, and a server was not provided',
    { ...adds(WRONG, fail('old', WRONG)), unmet: [{ name: 'mysql', reason: 'No.' }] },
    'unverified',
  ],
  ['a new test calls what nobody wrote', adds('price is not a function'), 'failed'],
  ['a new test imports what nobody declared', adds("Cannot find package 'left-pad'"), 'failed'],
  ['new code needs the toolchain that was asked for', { ...breaks(GROUP_BY), unmet: OLD_NODE }, 'unverified'],
  ['new code is wrong, under an old toolchain', { ...breaks(WRONG), unmet: OLD_NODE }, 'failed'],
  ['new code needs the network', breaks('getaddrinfo EAI_AGAIN example.com'), 'unverified'],
  [
    'the first test to need a database',
    { base: suite(OK), head: suite(OK, fail('new', 'connect ECONNREFUSED 127.0.0.1:5432')) },
    'unverified',
  ],
  [
    'a build needs the network',
    { base: printed('', 0), head: printed('curl: (6) Could not resolve host: example.com') },
    'unverified',
  ],
  [
    'a build always complains of the network',
    { base: printed('ENOTFOUND a.example', 0), head: printed('ENOTFOUND a.example') },
    'failed',
  ],
  ['a test breaks in a step that may fail', { ...breaks(WRONG), check: { advisory: true } }, 'passed'],
  [
    'a step that may fail gives no report',
    { base: suite(OK), head: printed('', 1, 'test'), check: { advisory: true } },
    'passed',
  ],
])('when %s', (_, states, verdict) => {
  expect(judged(states).verdict).toBe(verdict);
});

test('a target that the environment stops is not held against the change', () => {
  const state = suite(OK, fail('db', 'connect ECONNREFUSED 127.0.0.1:5432'), fail('sum', WRONG));
  const { blocked } = judged({ base: state, head: state });
  expect(judgeTargets(['db', 'sum'], toOutcomes(state), blocked)).toMatchObject({
    gaps: [expect.stringContaining('"db"')],
    failures: [expect.stringContaining('"sum"')],
  });
});

describe('set-up', () => {
  const setup = (outcome, log = '') => ({
    rewrote: [],
    checks: [],
    setup: [
      {
        run: { command: 'install', outcome },
        log,
        hosts: { blocked: [] },
        project: 'api',
        from: { path: 'ci.yml', line: 9 },
      },
    ],
  });
  const header = setup('failed', 'x.c:1:10: fatal error: mysql.h: No such file or directory');

  test('that breaks on both sides gives its place, cause and remedy', () => {
    expect(judged({ base: header, head: header }).reasons[0]).toMatch(
      /^Set-up of api \(install, from ci.yml:9\) breaks on both sides\. The C header or library mysql.h is missing: .*"toolchains:"/,
    );
  });

  test.each([
    ['a C header', header, 'unverified'],
    ['a package that does not exist', setup('failed', 'ERROR: No matching distribution found for reqests'), 'failed'],
  ])('that lacks %s on head alone', (_, head, verdict) => {
    expect(judged({ base: setup('passed'), head }).verdict).toBe(verdict);
  });
});

test.each([
  ['bash: line 3: bun: command not found', 'program', 'bun'],
  ['sh: 1: vitest: not found', 'program', 'vitest'],
  ['make: protoc: No such file or directory', 'program', 'protoc'],
  ['error: no such command: `nextest`', 'program', 'nextest'],
  ['exec: "gcc": executable file not found in $PATH', 'program', 'gcc'],
  ['/usr/bin/ld: cannot find -lpq: No such file or directory', 'library', 'pq'],
  ['Error: pg_config executable not found.', 'library', 'pg_config'],
  ['The system library `alsa` required by crate `alsa-sys` was not found.', 'library', 'alsa'],
  ['error x@1.0.0: The engine "node" is incompatible with this module. Expected version ">=22".', 'version', 'node'],
  ['npm error notsup Required: {"node":">=22"}', 'version', 'node'],
  ["ERROR: Package 'shop' requires a different Python: 3.11.2 not in '>=3.13'", 'version', 'Python'],
  ['go: go.mod requires go >= 1.30 (running go 1.22.0; GOTOOLCHAIN=local)', 'version', 'go'],
  ['  clap@4.5.0 requires rustc 1.99', 'version', 'rustc'],
  ['[ERROR] Fatal error compiling: error: release version 25 not supported', 'version', undefined],
  ['Error: getaddrinfo ENOTFOUND cdn.example.com', 'host', 'cdn.example.com'],
  ['dial tcp: lookup example.com on [::1]:53: connection refused', 'host', 'example.com'],
  ['java.net.UnknownHostException: example.com', 'host', 'example.com'],
  ['npm error code E401', 'credentials', undefined],
  ['npm error notarget No matching version found for left-pad@9.9.9.', 'package', 'left-pad@9.9.9'],
  ['[ERROR] Could not find artifact org.x:y:jar:1 in central', 'package', 'org.x:y:jar:1'],
  ['main.go:3:8: missing go.sum entry for module providing package x', 'lockfile', undefined],
  [
    'redis.exceptions.ConnectionError: Error 111 connecting to localhost:6379. Connection refused.',
    'service',
    'localhost:6379',
  ],
  ['run.sh: line 2: API_KEY: unbound variable', 'variable', 'API_KEY'],
  ["ModuleNotFoundError: No module named 'yaml'", 'module', 'yaml'],
  ["No module named 'x'\nfatal error: Python.h: No such file or directory", 'library', 'Python.h'],
  ['npm warn tarball ENOTFOUND example.com', undefined, undefined],
  ['Error: user 7: not found', undefined, undefined],
])('%s', (log, kind, name) => {
  const found = findObstacle(`Starting\n${log}\nDone in 2s\n`);
  expect([found?.kind, found?.name]).toEqual([kind, name]);
});

test('a scoped package is named as people write it', () => {
  expect(explainOutput('[ERR_PNPM_FETCH_404] GET https://example.com/@acme%2Fui: Not Found - 404', '')).toMatch(
    /^The registry does not have the package @acme\/ui: /,
  );
});

test('output that shows no known obstacle is quoted by its first error', () => {
  expect(explainOutput('Building\nError: the schema is not valid\n  at x (a.js:1)\nexit 1', 'Fix it.')).toBe(
    'It says: "Error: the schema is not valid". Fix it.',
  );
});

test.each([
  ['Set the environment variable API_KEY to your key.', 'API_KEY'],
  ['Set env var PDM_IGNORE_ACTIVE_VENV to ignore it.', undefined],
  ['Set the environment variable DO_NOT_TRACK=1 to opt out.', undefined],
])('a hint about a switch is no missing variable: %s', (line, name) => {
  expect(findObstacle(line)?.name).toBe(name);
});

test.each([
  [['b', 'c'], 'unverified'],
  [['b'], 'failed'],
])(
  'a new file that does not load, for the cause that stops %j on the base beside one that loads, is %s',
  (old, verdict) => {
    const without = (files) => {
      const attempt = suite(OK);
      const loadFailures = files.map((name) => ({ file: `${name}.test.js`, message: 'The file ended early.' }));
      Object.assign(attempt.checks[0].run, { exitCode: 1, outcome: 'failed' });
      Object.assign(attempt.checks[0].report, { loadFailures });
      return attempt;
    };
    expect(judged({ base: without(old), head: without([...old, 'new']) }).verdict).toBe(verdict);
  },
);

test('a flaky test does not hide a suite that exits with 1 whatever its tests do', () => {
  const belowThreshold = suite(OK, pass('flaky'));
  Object.assign(belowThreshold.checks[0].run, { exitCode: 1, outcome: 'failed' });
  const found = judged({ base: suite(OK, pass('flaky')), head: [suite(OK, fail('flaky', WRONG)), belowThreshold] });
  expect(found.reasons).toEqual([expect.stringContaining('exits with 1 although no test fails')]);
});

test('a Rust test that disappears is not taken for its namesake in a changed file', async () => {
  const adds = (...names) => names.map((name) => `#[test]\nfn ${name}() {\n    assert!(works());\n}\n`).join('');
  const files = [changed('src/a.rs', adds('adds'), adds('adds', 'more'))];
  await loadGrammars(files);
  const one = (module, name) => ({ name: `${module} > ${name}`, file: `src/${module}.rs`, status: 'passed' });
  const found = judged({
    files,
    base: suite(one('a', 'adds'), one('b', 'adds')),
    head: suite(one('a', 'adds'), one('a', 'more')),
  });
  expect(found.noLongerRun.map(({ name }) => name)).toEqual(['b > adds']);
});

test('a caveat that the installs of several jobs share is said once', () => {
  const install = { run: { outcome: 'passed' }, hosts: { blocked: [] }, caveat: 'The lockfile is stale.' };
  const side = { ...suite(pass('a')), setup: [install, install] };
  expect(judged({ base: side, head: side }).notVerified).toEqual([install.caveat]);
});

test.each([
  ['store/db.go', 'unverified'],
  ['store/src/main/java/Db.java', 'unverified'],
  ['store/pom.xml', 'unverified'],
  ['store/src/main/resources/a.sql', 'unverified'],
  ['store/keys/keys.go', 'passed'],
  ['store/README.md', 'passed'],
  ['main.go', 'passed'],
])('beside a package that builds on neither side, a change to %s is %s', (path, verdict) => {
  const side = suite(OK, fail('old', WRONG));
  side.checks[0].report.loadFailures.push({
    file: 'store',
    message: 'fatal error: sqlite3.h: No such file or directory',
  });
  const found = judged({ base: side, head: side, files: [changed(path, 'a', 'b')] });
  expect(found.verdict).toBe(verdict);
  if (verdict === 'unverified') expect(found.reasons[0]).toMatch(/alters store, .* sqlite3.h is missing/);
});

test('so it is for a package at the root', () => {
  const side = suite({ ...OK, file: 'store/a_test.go' }, { ...fail('old', WRONG), file: 'store/a_test.go' });
  side.checks[0].report.loadFailures.push({ file: '', message: 'main.go:3:12: pattern dist: no matching files found' });
  const verdicts = ['main.go', 'store/a.go'].map(
    (path) => judged({ base: side, head: side, files: [changed(path, 'a', 'b')] }).verdict,
  );
  expect(verdicts).toEqual(['unverified', 'passed']);
});

test('a check that a stale lockfile breaks says so', () => {
  const found = judged({ base: printed('', 0), head: printed('a.go:3:8: missing go.sum entry for module a/b') });
  expect([found.verdict, found.reasons[0]]).toEqual(['failed', expect.stringMatching(/go\.sum.* Update the lockfile/)]);
});

test('a suite whose code does not compile quotes the error, and does not blame its command', () => {
  const side = printed('', 101, 'test');
  const message =
    'error[E0282]: type annotations needed for `Box<_>`\nFor more about this error, try `rustc --explain`.';
  side.checks[0].report = { tests: [], loadFailures: [{ message }], complete: true };
  expect(judged({ base: side, head: side }).reasons[0]).toMatch(
    /"error\[E0282\].* Make the code compile .*"toolchains:"/,
  );
});
