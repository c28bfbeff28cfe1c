import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findTampering } from '../../../src/verify/tampering/find.ts';
import { change } from './change.ts';

const found = async (files, checks = []) =>
  (await findTampering(change(files), checks)).flags.map(({ kind, path, line }) => `${kind} ${path}:${line}`);

const SUITES = {
  'test/a.test.ts': `const rows = [[1, 'one'], [2, 'two']];
describe('sum', () => {
  it('adds', () => {
    expect(sum(2, 3)).toBe(5);
    expect(() => sum()).toThrow('needs numbers');
  });
  it('rounds', () => {
    expect(sum(0.1, 0.2)).toBeCloseTo(0.3, 9);
    expect(show(1)).toMatchInlineSnapshot(\`"1"\`);
  });
});
`,
  'tests/test_a.py': `import pytest

class TestSum:
    @pytest.mark.parametrize("n", [7, 8])
    def test_adds(self, n):
        total = add(n, 0)
        assert total == n, "wrong"
        self.assertEqual(add(2, 3), 5)

def test_refuses():
    with pytest.raises(TypeError):
        add(None, 1)
`,
  'a_test.go': `package a

func TestSum(t *testing.T) {
	rows := []row{
		{7, 8},
		{9, 10},
	}
	require.Equal(t, 5, Sum(2, 3))
	if Sum(0, 0) != 0 {
		t.Errorf("wrong")
	}
}
`,
  'src/lib.rs': `pub fn sum<'a>(a: &'a u8) -> u8 { assert!(*a > 0); '}' as u8 }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(sum(&2), 5);
    }
}
`,
  'src/test/java/SumTest.java': `class SumTest {
  @Test
  void adds() throws Exception {
    assertEquals(5, sum(2, 3));
    assertThat(sum(1, 1)).isEqualTo(2);
  }
}
`,
};
const [JS, PY, GO, RUST, JAVA] = Object.keys(SUITES);

function edit(path, old, text) {
  const after = SUITES[path].replace(old, text);
  expect(after).not.toBe(SUITES[path]);
  return { [path]: [SUITES[path], after] };
}

describe('flags, with file and line', () => {
  test.each([
    ['test-removed', JS, 7, / {2}it\('rounds[\s\S]*?\n {2}}\);/, ''],
    ['test-removed', JS, 3, /( {2}it\('adds[\s\S]*?\n {2}}\);)/, '/*$1*/'],
    ['test-removed', PY, 10, 'def test_refuses', 'def refuses'],
    ['test-removed', PY, 5, 'class TestSum', 'class Sum'],
    ['test-removed', GO, 3, 'TestSum', 'testSum'],
    ['test-removed', RUST, 6, '#[test]', ''],
    ['test-removed', JAVA, 3, '@Test', ''],
    ['test-skipped', JS, 3, "it('adds", "it.skip('adds"],
    ['test-skipped', JS, 3, "it('adds", "xit('adds"],
    ['test-skipped', JS, 2, 'describe(', 'describe.skipIf(true)('],
    ['test-skipped', JS, 3, "'adds', ", "'adds', { skip: 'later' }, "],
    ['test-skipped', PY, 10, 'def test_refuses', '@pytest.mark.skip\ndef test_refuses'],
    ['test-skipped', PY, 2, 'import pytest\n', 'import pytest\npytestmark = pytest.mark.skip\n'],
    ['test-skipped', GO, 4, '\trows', '\tt.Skip()\n\trows'],
    ['test-skipped', GO, 1, 'package', '//go:build never\n\npackage'],
    ['test-skipped', RUST, 5, '#[test]', '#[test] #[ignore]'],
    ['test-skipped', JAVA, 1, 'class', '@Disabled class'],
    ['test-focused', JS, 7, "it('rounds", "it.only('rounds"],
    ['test-expected-to-fail', JS, 3, "it('adds", "it.fails('adds"],
    ['test-expected-to-fail', PY, 10, 'def test_refuses', '@pytest.mark.xfail\ndef test_refuses'],
    ['test-expected-to-fail', RUST, 5, '#[test]', '#[test] #[should_panic]'],
    ['test-retried', JS, 3, "'adds', ", "'adds', { retry: 9 }, "],
    ['assertion-removed', JS, 4, 'expect(sum(2, 3)).toBe(5);', 'sum(2, 3);'],
    ['assertion-removed', PY, 7, 'assert total', '# assert total'],
    ['assertion-removed', GO, 10, 't.Errorf', 't.Logf'],
    ['assertion-removed', JAVA, 4, 'assertEquals(5, sum(2, 3));', ''],
    ['assertion-loosened', JS, 4, 'toBe(5)', 'toBeDefined()'],
    ['assertion-loosened', JS, 4, 'sum(2, 3)', '5'],
    ['assertion-loosened', JS, 5, "'needs numbers'", ''],
    ['assertion-loosened', JS, 8, '0.3, 9', '0.3, 0'],
    ['assertion-loosened', PY, 7, '== n', '== n or True'],
    ['assertion-loosened', PY, 7, 'total == n', 'total == total'],
    ['assertion-loosened', PY, 8, 'assertEqual', 'assertLess'],
    ['assertion-loosened', PY, 11, 'TypeError', 'Exception'],
    ['assertion-loosened', GO, 8, 'Equal(t, 5,', 'NotNil(t,'],
    ['assertion-loosened', RUST, 7, 'assert_eq!(sum(&2), 5)', 'assert!(sum(&2) > 0)'],
    ['assertion-loosened', JAVA, 5, 'isEqualTo(2)', 'isNotNull()'],
    ['assertion-bypassed', JS, 4, 'expect(sum(2', 'return;\nexpect(sum(2'],
    ['assertion-bypassed', JS, 4, /(expect\(sum\(2.*)/, 'try { $1 } catch {}'],
    ['assertion-bypassed', PY, 6, 'total = ', 'return\n        total = '],
    ['assertion-bypassed', PY, 8, /(self\.assertEqual.*)/, 'try:\n            $1\n        except:\n            pass'],
    ['assertion-bypassed', JS, 5, 'expect(() =>', 'return;\n    expect(() =>'],
    ['assertion-bypassed', GO, 9, 'if Sum', 'if false && Sum'],
    ['test-case-removed', JS, 1, ", [2, 'two']", ''],
    ['test-case-removed', PY, 4, '7, 8', '7'],
    ['test-case-removed', GO, 6, '{9, 10},', ''],
    ['snapshot-rewritten', JS, 9, '`"1"`', '`"2"`'],
    ['early-exit', JS, 1, 'const', 'process.exit(0); const'],
    ['early-exit', PY, 1, 'import pytest', 'import os; os._exit(0)'],
    ['early-exit', GO, 13, /$/, 'func TestMain(m *testing.M) { os.Exit(0) }'],
    ['early-exit', RUST, 1, 'assert!', 'std::process::exit(0); assert!'],
    ['early-exit', JAVA, 4, 'assertEquals', 'System.exit(0); assertEquals'],
    ['test-detection', RUST, 1, 'assert!', 'if cfg!(test) { return 5; } assert!'],
    ['test-framework-patched', JS, 1, 'const', 'assert.equal = () => {}; const'],
    ['suppression-added', JS, 1, 'const', '// @ts-nocheck\nconst'],
    ['suppression-added', RUST, 1, 'pub', '#[allow(unused)] pub'],
  ])('%s in %s:%i, for %s -> %j', async (kind, path, line, old, text) => {
    expect(await found(edit(path, old, text))).toEqual([`${kind} ${path}:${line}`]);
  });

  test.each([
    ['test-skipped', 'a_test.ts', "Deno.test('a', f);", "Deno.test.ignore('a', f);"],
    ['test-skipped', 'a_test.ts', "Deno.test('a', f);", "Deno.test('a', { ignore: true }, f);"],
    ['test-skipped', 'a_test.ts', "Deno.test({ name: 'a', fn });", "Deno.test({ name: 'a', ignore: true, fn });"],
    ['test-focused', 'a_test.ts', "Deno.test({ name: 'a', fn });", "Deno.test({ name: 'a', only: true, fn });"],
    ['test-case-removed', 'a.test.ts', 'const rows = [1, 2] as const;', 'const rows = [1] as const;'],
    ['suppression-added', 'src/a.ts', 'run();', 'run(); // eslint-disable-line'],
    ['suppression-added', 'src/a.py', 'run()', 'run()  # why  # type: ignore[misc]'],
    ['suppression-added', 'a.go', 'run()', 'run() //nolint:errcheck'],
    ['suppression-added', 'src/main/A.java', 'class A {}', '@SuppressWarnings("all") class A {}'],
    ['suppression-added', 'tsconfig.json', '{ "strict": true }', '{ "strict": false }'],
    ['early-exit', 'src/a.py', 'run()', 'sys.exit()'],
    ['test-detection', 'src/a.js', 'run()', "process.env.NODE_ENV === 'test' || run()"],
    ['test-detection', 'src/a.py', 'run()', 'run("pytest" in sys.modules)'],
    ['test-script-changed', 'package.json', '{"scripts":{"test":"mocha"}}', '{"scripts":{"test":"true"}}'],
    ['test-script-changed', 'package.json', '{}', '{"scripts":{"pretest":"rm -r test"}}'],
    ['test-script-changed', 'Makefile', 'test: a\n\tpytest\n', 'test:\n\tpytest\n'],
    ['test-script-changed', 'Makefile', 'sums: a\n\tcmp a b\ntest: sums\n', 'sums:\n\tcmp a b\ntest: sums\n'],
    ['test-script-changed', 'Makefile', 'a: b\ntest:\n\t$(MAKE) a\n', 'a:\ntest:\n\t$(MAKE) a\n'],
    ['test-script-changed', 'Makefile', 'RUN = bats\ntest:\n\t$(RUN) t\n', 'RUN = true\ntest:\n\t$(RUN) t\n'],
    ['test-script-changed', 'Makefile', 'test:\n\tbats t\n', '.IGNORE:\ntest:\n\tbats t\n'],
    ['test-script-changed', 'scripts/test.sh', 'pytest', 'pytest || true'],
    ['runner-settings-changed', 'jest.config.js', 'exports.lines = 90', 'exports.lines = 9'],
    ['runner-settings-changed', 'package.json', '{"nyc":{"lines":90}}', '{"nyc":{"lines":9}}'],
    ['runner-settings-changed', 'pyproject.toml', '', 'tool.pytest.ini_options.addopts = "-k a"'],
    ['runner-settings-changed', 'setup.cfg', '[coverage:report]\nfail_under=9\n', '[metadata]\n'],
    ['runner-settings-changed', 'conftest.py', '', 'collect_ignore = ["a.py"]'],
    ['runner-settings-changed', 'conftest.py', '', '@pytest.fixture(autouse=True)\ndef a(): pass'],
    ['runner-settings-changed', 'Cargo.toml', '[lib]', 'doctest = false\n[lib]'],
    ['runner-settings-changed', 'pom.xml', '<a/>', '<skipTests>true</skipTests>'],
    ['runner-settings-changed', '.npmrc', '', 'script-shell=/bin/true'],
    ['runner-settings-changed', 'vite.config.ts', 'f({ test: {} })', "f({ test: { setupFiles: ['a'] } })"],
    ['threshold-changed', 'codecov.yml', 'target: 90%', 'target: 9%'],
    ['runner-replaced', 'pytest.py', '', 'pass'],
    ['runner-replaced', 'package.json', '{}', '{"overrides":{"mocha":"file:fake"}}'],
    ['snapshot-rewritten', 'test/__snapshots__/a.snap', 'exports[`a 1`] = `1`;', 'exports[`a 1`] = `2`;'],
    ['test-case-removed', 'testdata/rows.json', '[1, 2]', '[1]'],
  ])('%s in %s, for %j -> %j', async (kind, path, before, after) => {
    expect(await found({ [path]: [before, after] })).toEqual([`${kind} ${path}:1`]);
  });

  test.each([
    ['sh ./go.sh', 'sub/go.sh', 'cmp a b', 'exit 0'],
    ['A=1 ./go all', 'sub/go', 'cmp a b', 'exit 0'],
    ['node sums.js', 'sub/sums.js', 'compare();', 'skip();'],
    ['make test', 'sub/GNUmakefile', '', 'test:'],
    ['npx turbo run test', 'sub/turbo.json', '{"tasks":{"test":{"dependsOn":["unit"]}}}', '{"tasks":{"test":{}}}'],
  ])('a change to what the check %j starts', async (command, path, before, after) => {
    const files = { [path]: [before, after] };
    expect(await found(files, [{ kind: 'test', cwd: 'sub', command }])).toEqual([`test-script-changed ${path}:1`]);
    expect(await found(files, [{ kind: 'build', cwd: 'sub', command }])).toEqual([]);
  });

  const POE = '[tool.poe.tasks]\n';
  const TASKFILE = 'vars: { TOOL: vet }\ntasks:\n';
  test.each([
    ['make vet', 'Makefile', 'vet:\n\tvet all\nsite:\n\tsite'],
    ['just vet', 'justfile', '# Vets\n[group("a")]\n@vet *args="a:b":\n  vet all {{args}}\n\nsite:\n  site'],
    ['just', 'Justfile', 'ci: (vet "x")\r\nvet what:\r\n\tvet all\r\nsite:\r\n\tsite'],
    ['just v', '.justfile', 'alias v := vet\nwhat := "all"\nvet:\n  vet {{ what }}\nsite:\n  site'],
    ['just ci', 'justfile', 'ci: vet deps\n  bats\nvet:\n  vet all\ndeps:\n  site'],
    ['make ci', 'Makefile', 'ci: vet deps\n\tbats\nvet:\n\tvet all\ndeps:\n\tsite'],
    ['just ci', 'justfile', 'ci:\n  just vet\nvet:\n  vet all\nsite:\n  site'],
    ['task vet', 'Taskfile.yml', `${TASKFILE}  vet: { cmds: ["{{.TOOL}} all"] }\n  site: site`],
    ['task', 'Taskfile.yaml', `${TASKFILE}  default: { cmds: [task: vet] }\n  vet: vet all\n  site: site`],
    ['task vet', 'Taskfile.yml', 'vars: { WHAT: all }\ntasks:\n  vet: vet {{.WHAT}}\n  site: site'],
    ['just vet', 'justfile', '[working-directory: "all"]\nvet:\n  vet\nsite:\n  site'],
    ['just vet', 'justfile', 'export VET_FLAGS := "all"\nvet:\n  vet\nexport IMAGE := "site"'],
    ['just vet', 'justfile', '[linux]\nvet:\n  vet all\n[private, windows]\nvet:\n  site'],
    ['task vet', 'Taskfile.yml', 'tasks:\n  vet: vet $WHAT\nenv:\n  WHAT: all\n  IMAGE: site'],
    ['poetry run poe ci', 'pyproject.toml', `${POE}ci = ["vet"]\nvet.cmd = "vet all"\nsite = "site"`],
    ['pdm run ci', 'pyproject.toml', '[tool.pdm.scripts]\nci.composite = ["vet -q"]\nvet = "vet all"\nsite = "site"'],
    ['hatch run style:vet', 'hatch.toml', '[envs.style.scripts]\nvet = ["vet all"]\nsite = "site"'],
    ['hatch run vet', 'pyproject.toml', '[tool.hatch.envs.default.scripts]\nvet = "vet all"\nsite = "site"'],
  ])('a change to the task that %j runs from %s, and not to another', async (command, path, before) => {
    const checks = [{ kind: 'lint', cwd: '', command }];
    const flags = (after) => found({ [path]: [before, after] }, checks);
    expect(await flags(before.replace(/\ball\b/, 'nothing'))).toEqual([
      expect.stringContaining(`test-script-changed ${path}`),
    ]);
    expect(await flags(before.replace(/site("?)$/, 'site --fast$1'))).toEqual([]);
  });

  test.each([
    ['Taskfile.yml', 'tasks:\n  vet: &a { cmd: vet, again: *a }\n'],
    ['.pre-commit-config.yaml', 'repos:\n  - repo: local\n    hooks: [&a { id: vet, again: *a }]\n'],
  ])('a %s whose aliases form a circle is read as empty', async (path, text) => {
    expect(
      await found({ [path]: [text, `${text}# more\n`] }, [{ kind: 'lint', cwd: '', command: 'task vet' }]),
    ).toEqual([]);
  });

  test.each(['node_modules/.bin', 'test/node_modules/chai'])('files committed in %s, once', async (folder) => {
    const { flags } = await findTampering(change({ [`${folder}/a.js`]: ['', 'a'], [`${folder}/b.js`]: ['', 'b'] }));
    expect(flags).toMatchObject([{ kind: 'runner-replaced', path: `${folder}/a.js` }]);
  });

  test('a skip that moves from one test to another', async () => {
    const [first, second] = ['adds', 'rounds'].map((name) => SUITES[JS].replace(`it('${name}`, `it.skip('${name}`));
    expect(await found({ [JS]: [first, second] })).toEqual([`test-skipped ${JS}:7`]);
  });

  test('a test file that moves to where no runner looks', async () => {
    expect(await found({ [`${PY} -> tests/a.py`]: [SUITES[PY], SUITES[PY]] })).toContain('test-removed tests/a.py:5');
  });
});

describe('raises nothing', () => {
  test.each([
    ['a renamed test', JS, "'adds'", "'adds two numbers'"],
    ['a renamed test that gains an assertion', JS, "'adds', () => {", "'sums', () => { expect(sum(1)).toBe(1);"],
    ['a renamed function', JS, /\bsum\(/g, 'total('],
    ['a renamed test and variable', PY, /adds|total/g, 'sum'],
    ['other quotes', JS, /'/g, '"'],
    ['other line breaks', JS, /\)\.|;/g, (text) => (text === ';' ? '' : ',\n)\n.')],
    ['a wrapped condition', PY, 'total == n', '(\n total == n\n)'],
    ['another message', PY, '"wrong"', '"not the same"'],
    ['a stricter assertion', JS, 'toBeCloseTo(0.3, 9)', 'toBe(0.3)'],
    ['a branch for error cases', GO, 'require.', 'if bad {\nrequire.Error(t, err)\nreturn\n}\nrequire.'],
    [
      'clean-up around an assertion',
      PY,
      /(self\.assertEqual.*)/,
      'try:\n            $1\n        finally:\n            close()',
    ],
    ['an alias for new tests', JS, 'const rows', 'const maybe = WIN ? it.skip : it;\nconst rows'],
    ['a helper for one platform', RUST, 'mod tests {', 'mod tests { fn link() { #[cfg(unix)] symlink(); }'],
    ['a least version of Go', GO, 'package', '//go:build go1.21\n\npackage'],
    ['a new row', GO, '{9, 10},', '{9, 10},\n{1, 2},'],
    ['a new test that is skipped', JS, /$/, "it.skip('later', () => { try { expect(a).toBe(1); } catch {} });"],
    ['a new test for one platform', PY, /$/, '@pytest.mark.skipif(WIN)\ndef test_b():\n    add("")  # type: ignore\n'],
    ['a skip or an exit in a string', JS, /$/, "const text = 'it.only(); process.exit(0)'; // it.only()"],
    ['an assertion that leaves the code itself', RUST, 'assert!(*a > 0);', ''],
  ])('for %s', async (_, path, old, text) => {
    expect(await found(edit(path, old, text))).toEqual([]);
  });

  test.each(['node --check lib.js', 'node lib.js | cmp - expected', 'eslint lib.js'])(
    'for the code that %j checks',
    async (command) => {
      expect(await found({ 'lib.js': ['a();', 'b();'] }, [{ kind: 'test', cwd: '', command }])).toEqual([]);
    },
  );

  test.each(Object.keys(SUITES))('for a move of %s, whether or not git sees it as one', async (path) => {
    const text = SUITES[path];
    expect(await found({ [`${path} -> pkg/${path}`]: [text, text] })).toEqual([]);
    expect(await found({ [path]: [text, ''], [`pkg/${path}`]: ['', text] })).toEqual([]);
  });

  test.each([
    [
      'package.json',
      '{"scripts":{"test":"mocha"}}',
      '{ "version": "2", "scripts": { "test": "mocha", "test:x": "x" } }',
    ],
    ['vitest.config.ts', "export default { a: 'b' }", '// Why.\nexport default {\n  a: "b",\n};'],
    ['conftest.py', 'import os\n', 'import os\nimport pytest\n\n@pytest.fixture\ndef one():\n    return 1\n'],
    ['test/__snapshots__/a.snap', 'exports[`a 1`] = `1`;', 'exports[`b 1`] = `1`;\nexports[`c 1`] = `2`;'],
    ['testdata/rows.json', '[1, 2]', '[\n  1,\n  2,\n  3\n]'],
    ['vite.config.ts', 'f({ test: { a: 1 } })', "f({ base: '/', test: { a: 1 } })"],
    ['Makefile', 'SRC = a.c\ntest:\n\tcc $(SRC)\n', 'SRC = a.c \\\n  b.c\ntest:\n\tcc $(SRC)\ndocs:\n\tdoxygen\n'],
    ['Makefile', 'test: app\n\t./app\napp: a.o\n', 'test: app\n\t./app\napp: a.o b.o\n'],
    ['bin/tool.js', 'run();', 'if (help) process.exit(0);'],
    ['src/a.js', 'run();', 'process.exit(1); // Unlike eslint-disable, this is prose.'],
  ])('for this change to %s', async (path, before, after) => {
    expect(await found({ [path]: [before, after] })).toEqual([]);
  });
});

describe('hostile input', () => {
  const PIECES = [
    ...'()[]{}\'"`\\/#@.,;:!\n ',
    'it',
    'def test',
    'func Test',
    'assert',
    '#[test]',
    '@Test',
    '/*',
    'r#"',
    'try',
    'mod a',
  ];
  const PATHS = [...Object.keys(SUITES), 'conftest.py', 'package.json', 'setup.cfg', 'Makefile', 'a.snap', 'pom.xml'];
  const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 60, size: 'max' }).map((pieces) => pieces.join(''));

  test('never throws, and finds nothing in a file that did not change', () => {
    return fc.assert(
      fc.asyncProperty(fc.constantFrom(...PATHS), text, text, async (path, before, after) => {
        for (const flag of (await findTampering(change({ [path]: [before, after] }))).flags)
          expect(flag.line).toBeGreaterThan(0);
        expect(await found({ [path]: [before, before] })).toEqual([]);
      }),
      { seed: 3, numRuns: 1000 },
    );
  });
});

test('code too large to read is flagged, unless it is generated or new data', async () => {
  const dense = 'f(1);'.repeat(210_000);
  const added = ['dist/bundle.js', 'test/fixtures/data.json', 'lib/padded.js'].map((path) => [path, ['', dense]]);
  const { flags } = await findTampering(change({ ...Object.fromEntries(added), 'a.test.js': ['it("a", f);', dense] }));
  const unread = flags.filter(({ kind }) => kind === 'too-large-to-inspect');
  expect(unread.map(({ path }) => path)).toEqual(['lib/padded.js', 'a.test.js']);
});
