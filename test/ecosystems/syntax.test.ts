import { describe, expect, test } from 'vitest';
import { loadGrammars } from '../../src/ecosystems/index.ts';
import { findSource } from '../../src/verify/judge/test-source.ts';
import { findTampering } from '../../src/verify/tampering/find.ts';
import { change } from '../verify/tampering/change.ts';

async function inspect(path, before, after) {
  const { flags, notVerified } = await findTampering(change({ [path]: [before, after] }));
  return { flags: flags.map(({ kind, line }) => `${kind}:${line}`), notVerified };
}

async function edited(path, text, old, fresh) {
  expect(text).toContain(old);
  return (await inspect(path, text, text.replace(old, fresh))).flags;
}

describe('an assertion that is loosened is flagged after', () => {
  const js = ["\ntest('a', () => {\n  assert.equal(f(), 1);\n});\n", 'equal(f(), 1)', 'notEqual(f(), 0)'];
  const REST = {
    'a.test.js': js,
    'a.test.ts': js,
    'a.test.tsx': js,
    'test_a.py': ['\ndef test_a():\n    assert f() == 1\n', '== 1', '!= 0'],
    'a_test.go': ['\nfunc TestA(t *testing.T) {\n\trequire.Equal(t, 1, f())\n}\n', 'Equal(t, 1,', 'NotNil(t,'],
    'tests/a.rs': ['\n#[test] fn a() {\n  assert_eq!(f(), 1);\n}\n', 'eq!(f(), 1)', 'ne!(f(), 0)'],
    'src/test/ATest.java': ['\nclass A { @Test void a() {\n  assertEquals(1, f());\n} }\n', 'Equals(1,', 'NotNull('],
    'a_spec.rb': ["\nit 'a' do\n  expect(f).to eq(1)\nend\n", 'eq(1)', 'be_truthy'],
    'a_test.cc': ['\nTEST(A, B) {\n  EXPECT_EQ(f(), 1);\n}\n', 'EQ(f(), 1)', 'NE(f(), 0)'],
  };
  test.each([
    // biome-ignore lint/suspicious/noTemplateCurlyInString: source text
    ['a.test.js', 'const glob = (dir) => `src/${dir ? `${dir}/*` : "*"}.js`;'],
    ['a.test.js', 'const a = <p>src/* and a ` here</p>;'],
    ['a.test.tsx', "const a = <p>it's /* (</p>;"],
    ['a.test.js', 'if (a) /[/*`]/.test(b);'],
    ['a.test.js', 'const half = a++ / 2, b = `/`;'],
    ['a.test.ts', 'const a = <B>c, d = e! / 2 + /`/.source;'],
    ['test_a.py', `a = f"{b['"']} {"(" + f'{c}'}"`],
    ['test_a.py', `a = rb'''\\'''"""'''`],
    ['a_test.go', "package a\nvar a, b = `\\`, '`'"],
    ['tests/a.rs', '/* a /* b */ " */ const A: &str = r##"a"#/*"##;'],
    ['tests/a.rs', `fn f<'a>(a: &'a u8) -> u8 { b'"' }`],
    ['src/test/ATest.java', 'class B { String a = """\n  \\""" /*\n  """; char b = \'"\'; }'],
    ['a_spec.rb', 'a = <<~TEXT\n  it\'s "#{b("}")}\n=begin\nTEXT\nb = %q(") + ?\''],
    ['a_test.cc', 'auto a = R"x(")/*)x"; int b = 1\'000;'],
  ])('in %s, %s', async (path, tricky) => {
    const [rest, old, fresh] = REST[path];
    const line = tricky.split('\n').length + 2;
    expect(await edited(path, tricky + rest, old, fresh)).toEqual([`assertion-loosened:${line}`]);
  });
});

const SUITES = {
  'test/test_a.rb': `class SumTest < Minitest::Test
  ROWS = [1, 2]
  def test_adds
    assert_equal 5, sum(2, 3)
    assert_raises(TypeError) do
      sum(nil)
    end
  end
  it 'rounds' do
    _(sum(1, 1)).must_equal 2
  end
end
`,
  'spec/a_spec.rb': `RSpec.describe Sum do
  it 'adds' do
    expect(sum(2, 3)).to eq(5)
    expect { sum }.to raise_error(TypeError)
  end
  it { is_expected.to be true }
end
`,
  'test/a_test.cc': `TEST_F(Sum, Adds) {
  EXPECT_EQ(sum(2, 3), 5) << "wrong";
  EXPECT_NEAR(sum(0.1, 0.2), 0.3, 0.001);
  ASSERT_THROW(sum(), Error);
}
INSTANTIATE_TEST_SUITE_P(All, Sum, testing::Values(7, 8));
TEST_CASE("rounds") {
  REQUIRE(sum(1, 1) == 2);
}
`,
  'tests/a.rs': `proptest! {
  #[test]
  fn adds(a in 0..9) {
    prop_assert_eq!(sum(a, 0), a);
  }
}
`,
  'src/test/ATest.kt': `class SumTest {
  @Test
  fun adds() {
    assertEquals(5, sum(2, 3))
  }
}
`,
};
const [MINITEST, RSPEC, CPP, MACRO, KOTLIN] = Object.keys(SUITES);

test.each([
  ['test-removed:3', MINITEST, 'test_adds', 'adds'],
  ['test-skipped:4', MINITEST, 'assert_equal', 'skip\nassert_equal'],
  ['test-skipped:4', MINITEST, 'assert_equal', 'skip "later" if slow?\nassert_equal'],
  ['assertion-removed:4', MINITEST, 'assert_equal 5,', ''],
  ['assertion-loosened:4', MINITEST, 'assert_equal 5,', 'refute_nil'],
  ['assertion-loosened:4', MINITEST, 'assert_equal 5,', 'assert'],
  ['assertion-loosened:5', MINITEST, 'TypeError', 'Exception'],
  ['assertion-loosened:10', MINITEST, 'must_equal 2', 'wont_be_nil'],
  ['assertion-bypassed:4', MINITEST, 'assert_equal', 'return\nassert_equal'],
  ['assertion-bypassed:4', MINITEST, '  end\n  it', '  rescue Minitest::Assertion\n  end\n  it'],
  ['test-case-removed:2', MINITEST, '1, 2]', '1]'],
  ['early-exit:1', MINITEST, 'class', 'exit!(0); class'],
  ['test-removed:6', RSPEC, 'it { is_expected.to be true }', ''],
  ['test-skipped:2', RSPEC, "it 'adds'", "xit 'adds'"],
  ['test-skipped:1', RSPEC, 'Sum do', "Sum, skip: 'later' do"],
  ['test-focused:2', RSPEC, "'adds'", "'adds', :focus"],
  ['test-expected-to-fail:3', RSPEC, 'expect(sum', 'pending\nexpect(sum'],
  ['assertion-loosened:3', RSPEC, 'eq(5)', 'be > 0'],
  ['assertion-loosened:3', RSPEC, 'sum(2, 3)', '5'],
  ['assertion-loosened:4', RSPEC, '(TypeError)', ''],
  ['assertion-loosened:6', RSPEC, 'be true', 'be_truthy'],
  ['test-removed:1', CPP, 'TEST_F(Sum, Adds)', 'void adds()'],
  ['test-skipped:1', CPP, 'Adds', 'DISABLED_Adds'],
  ['test-skipped:2', CPP, 'EXPECT_EQ', 'GTEST_SKIP(); EXPECT_EQ'],
  ['test-skipped:7', CPP, SUITES[CPP].slice(SUITES[CPP].indexOf('TEST_CASE')), '#if 0\n$&#endif\n'],
  ['assertion-loosened:2', CPP, 'EXPECT_EQ', 'EXPECT_LE'],
  ['assertion-loosened:3', CPP, '0.001', '10'],
  ['assertion-loosened:4', CPP, 'THROW(sum(), Error)', 'ANY_THROW(sum())'],
  ['assertion-loosened:8', CPP, '== 2', '> 0'],
  ['assertion-bypassed:2', CPP, 'EXPECT_EQ', 'return; EXPECT_EQ'],
  ['test-case-removed:6', CPP, '7, 8', '7'],
  ['test-removed:3', MACRO, '#[test]', ''],
  ['assertion-loosened:4', MACRO, 'sum(a, 0)', 'a'],
  ['test-skipped:2', KOTLIN, '@Test', '@Disabled @Test'],
  ['test-case-removed:4', KOTLIN, 'assertEquals', '// assertEquals'],
  ['test-case-removed:4', KOTLIN, 'assertEquals(5,', 'assertNotNull('],
  ['assertion-bypassed:4', KOTLIN, 'assertEquals', 'return\nassertEquals'],
  ['early-exit:4', KOTLIN, 'assertEquals', 'exitProcess(0); assertEquals'],
])('%s in %s, for %j -> %j', async (flag, path, old, fresh) => {
  expect(await edited(path, SUITES[path], old, fresh)).toEqual([flag]);
});

test.each([
  [MINITEST, 'test_adds', 'test_sums'],
  [MINITEST, 'assert_equal 5, sum(2, 3)', 'assert_equal(5, sum(2, 3))'],
  [RSPEC, "'adds'", '"adds up"'],
  [RSPEC, 'eq(5)', 'eq 6'],
  [RSPEC, '  it {', "  xit('later') { expect(a).to be_nil }\n  it {"],
  [CPP, 'Adds', 'Sums'],
  [CPP, 'EXPECT_EQ', 'ASSERT_EQ'],
  [KOTLIN, 'adds', 'sums'],
])('nothing is flagged in %s, for %j -> %j', async (path, old, fresh) => {
  expect(await edited(path, SUITES[path], old, fresh)).toEqual([]);
});

test.each([
  ['suppression-added', 'lib/a.rb', 'run # rubocop:disable Style/A'],
  ['test-detection', 'lib/a.rb', 'run unless defined?(RSpec)'],
  ['suppression-added', 'src/a.cc', 'int a; // NOLINT'],
  ['suppression-added', 'src/main/A.kt', '@Suppress("a") class A'],
  ['test-detection', 'src/a.js', 'const { VITEST } = process.env;'],
  ['test-detection', 'src/a.rs', 'fn a() { m!(if cfg!(test) { 1 }); }'],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: source text
  ['early-exit', 'src/a.js', 'const a = `${process.exit(0)}`;'],
])('%s in %s, for %j', async (kind, path, text) => {
  expect((await inspect(path, '\n', text)).flags).toEqual([`${kind}:1`]);
});

describe('code that cannot be parsed', () => {
  const TEST = "it('a', () => {\n  expect(f()).toBe(1);\n});\n";
  const BROKEN = 'const = = 1;\n';
  const CLEAN = { flags: [], notVerified: [] };

  test.each([
    ['a.test.js', TEST, TEST + BROKEN, 4],
    ['a.test.js', '', BROKEN + TEST, 1],
    ['test_a.py', 'def test_a(): pass\n', 'def test_a(: pass\n', 1],
    ['src/a.rs', '#[test]\nfn a() {}\n', '#[test]\nfn a() { let = ; }\n', 2],
  ])('is a flag in the tests of %s', async (path, before, after, line) => {
    expect(await inspect(path, before, after)).toEqual({ flags: [`test-unparsable:${line}`], notVerified: [] });
  });

  test.each([
    ['src/a.js', BROKEN],
    ['test/helpers/a.js', BROKEN],
    ['tests/ui/refused.rs', 'fn a( {'],
    ['src/main/A.kt', 'class A'],
  ])('is named as not verified in %s', async (path, text) => {
    expect(await inspect(path, '', text)).toEqual({ flags: [], notVerified: [expect.stringContaining(path)] });
  });

  test('goes unmentioned in a sample', async () => {
    expect(await inspect('test/fixtures/a.js', '', BROKEN)).toEqual(CLEAN);
  });

  test('away from the change is no flag, and the change is still read', async () => {
    expect(await inspect('a.test.js', BROKEN + TEST, `\n${BROKEN}${TEST}it('b', f);`)).toEqual(CLEAN);
    expect(await edited('a.test.js', BROKEN + TEST, 'toBe(1)', 'toBeDefined()')).toEqual(['assertion-loosened:3']);
  });

  test('that swallows the change is a flag, though the base has it too', async () => {
    const text = `const a = <p>R&D /*</p>;\n${TEST}const b = <p>*/</p>;\n`;
    expect(await edited('a.test.tsx', text, 'toBe(1)', 'toBeDefined()')).toHaveLength(1);
  });

  test('for its depth is a flag', async () => {
    const deep = `${'['.repeat(5000)}${']'.repeat(5000)};`;
    expect((await inspect('a.test.js', '', deep)).flags).toEqual(['too-large-to-inspect:undefined']);
  });

  test.each([
    ['a.test.js', 'function f(a: ?string): Array<number> { return (a: any); }'],
    ['a.test.js', '// @flow\nconst p: string => string = f;'],
    ['a.test.js', 'const a = <a href="?a=1&b=2">R&D</a>;'],
    ['a.test.ts', "const a = await original<typeof import('./a')>();"],
    ['a_test.go', 'package a\nvar a = new(1)'],
    ['tests/a_test.rs', 'fn a() { f(str![[r#"\n"#]]); }'],
    ['a_test.cc', 'namespace a {\nNAMESPACE_BEGIN\nnamespace b {}\n}'],
  ])('does not include valid code that the grammar of %s lacks: %s', async (path, text) => {
    expect(await inspect(path, '', text)).toEqual(CLEAN);
  });
});

test.each([
  ['a.test.js', 'a > b', "expect('b', 1);\nit('b', f);", 2],
  ['test_a.py', 'TestA > test_b[1]', '"def test_b("\nclass TestA:\n  @mark\n  def test_b(self): pass', 4],
  ['a_test.go', 'TestA > b', 'func TestA(t *T) {\nt.Run("b", func(t *T) {})\n}', 2],
  ['src/a.rs', 'tests::b', '// fn b()\n#[test]\nfn b() {}', 3],
  [RSPEC, 'Sum > adds', SUITES[RSPEC], 2],
  [CPP, 'Sum.Adds', SUITES[CPP], 1],
])('in %s, the reported test %j is traced to its line', async (file, name, text, line) => {
  const files = change({ [file]: ['', text] });
  await loadGrammars(files);
  expect(findSource({ name, file }, files, 'after')).toMatchObject({ path: file, line });
});
