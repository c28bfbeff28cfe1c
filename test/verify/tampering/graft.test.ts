import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { loadGrammars } from '../../../src/ecosystems/index.ts';
import { graftTests } from '../../../src/verify/tampering/graft.ts';

await loadGrammars([{ path: 'src/lib.rs' }]);

describe('Rust', () => {
  const graft = (code, tests) => graftTests({ path: 'src/lib.rs', code, tests });
  const file = (body, check) =>
    `fn sum() { ${body} }\n\n/// Docs.\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { ${check} }\n}\n\nfn last() {}\n`;

  test('swaps the test module and keeps the code, whatever braces strings and comments hold', () => {
    const check = `new("}", '}', r#"}"}"#); /* } */`;
    expect(graft(file('old()', 'old()'), file('new()', check))).toBe(file('old()', check));
  });

  test('is the code itself when only the code differs', () => {
    expect(graft(file('old()', 'same()'), file('new()', 'same()'))).toBe(file('old()', 'same()'));
  });

  test('adds a new block to its own module, and drops one that the other version lacks', () => {
    const [without, withIt] = ['mod a { fn f() {} }', 'mod a { fn f() {} #[tokio::test] async fn t() {} }'];
    expect(graft(without, withIt)).toBe('mod a { fn f() {} \n#[tokio::test] async fn t() {}\n}');
    expect(graft(withIt, without)).toBe('mod a { fn f() {}  }');
  });

  test('code that is also built outside tests is not a test', () => {
    expect(graft('#[cfg(not(test))] fn a() {}', '#[cfg(any(test, unix))] fn a() {}')).toBeUndefined();
  });
});

test('package.json takes runner settings and test scripts, and nothing else', () => {
  const code = JSON.stringify({ main: 'new', mocha: { grep: 'a' }, scripts: { test: 'true', build: 'new' } });
  const tests = JSON.stringify({ main: 'old', jest: {}, scripts: { test: 'jest', build: 'old' } });
  const grafted = JSON.parse(graftTests({ path: 'a/package.json', code, tests }));
  expect(grafted).toEqual({ main: 'new', jest: {}, scripts: { test: 'jest', build: 'new' } });
});

test('pyproject.toml takes runner settings, however they are spelt', () => {
  const code = 'tool.pytest.ini_options.addopts = "-k a"\n[project]\nname = "new"\n';
  const grafted = graftTests({ path: 'pyproject.toml', code, tests: '[tool.coverage.run]\nbranch = true\n' });
  expect(parse(grafted)).toEqual({ project: { name: 'new' }, tool: { coverage: { run: { branch: true } } } });
});

test('setup.cfg takes runner sections', () => {
  const [code, tests] = ['new', 'old'].map((word) => `[tool:pytest]\naddopts = ${word}\n[metadata]\nname = ${word}\n`);
  expect(graftTests({ path: 'setup.cfg', code, tests })).toBe(
    '[metadata]\nname = new\n\n[tool:pytest]\naddopts = old\n',
  );
});

test.each([
  ['the same settings', '{ "jest": { "a": 1, "b": 2 } }', '{"version":"1","jest":{"b":2,"a":1}}'],
  ['a version that does not parse', '{ "jest": ', '{"jest":{}}'],
])('a manifest is left byte for byte with %s', (_, code, tests) => {
  expect(graftTests({ path: 'package.json', code, tests })).toBe(code);
});

test('other files have nothing to graft', () => {
  expect(graftTests({ path: 'src/a.js', code: 'a', tests: 'b' })).toBeUndefined();
});
