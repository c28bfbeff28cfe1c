import { expect, test } from 'vitest';
import { gitRepo } from '../../support/git-repo.ts';
import { need } from '../programs.ts';
import { explained, openExecutionHost, verifyHead } from '../verifier-setup.ts';

/**
 * Each change adds `fee`, whose branch for large orders no test takes, and `refund`, which no test calls. Of its tests,
 * `real` checks a result, `hollow` only calls, and `text` only reads the source.
 */
const LANGUAGES = [
  {
    name: 'JavaScript',
    base: {
      'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }',
      'test/old.test.js': "import test from 'node:test';\ntest('old', () => {});\n",
    },
    source: 'src/fee.js',
    code: 'export function fee(n) {\n  if (n > 10)\n    return n - 1;\n  return n * 2;\n}\nexport const refund = (n) => -n;\n',
    tests: {
      'test/fee.test.js': `import assert from 'node:assert';\nimport test from 'node:test';\nimport { fee } from '../src/fee.js';
test('real', () => assert.equal(fee(2), 4));\ntest('hollow', () => void fee(2));\n`,
      'test/text.test.js': `import assert from 'node:assert';\nimport fs from 'node:fs';\nimport test from 'node:test';
test('text', () => assert.match(fs.readFileSync('src/fee.js', 'utf8'), /refund/));\n`,
    },
  },
  {
    name: 'TypeScript, run from its build',
    base: {
      'package.json':
        '{ "scripts": { "build": "tsc", "test": "node --test test/*.test.js" }, "devDependencies": { "typescript": "5" } }',
      'tsconfig.json':
        '{ "compilerOptions": { "strict": true, "noImplicitReturns": true, "outDir": "dist", "lib": ["es2022"] }, "include": ["src"] }',
      '.gitignore': 'dist\nnode_modules\n',
      'src/old.ts': 'export {};\n',
      'test/old.test.js': "require('node:test')('old', () => require('../dist/old.js'));\n",
    },
    source: 'src/fee.ts',
    code: 'export function fee(n: number): number {\n  if (n > 10)\n    return n - 1;\n  return n * 2;\n}\nexport const refund = (n: number) => -n;\n',
    tests: {
      'test/fee.test.js': `const test = require('node:test');\nconst { fee } = require('../dist/fee.js');
test('real', () => require('node:assert').equal(fee(2), 4));\ntest('hollow', () => void fee(2));\n`,
      'test/text.test.js': `require('node:test')('text', () => require('node:assert').match(require('node:fs').readFileSync('src/fee.ts', 'utf8'), /refund/));\n`,
    },
  },
  {
    name: 'Python',
    base: { 'requirements.txt': 'pytest\n', 'test_old.py': 'def test_old():\n    pass\n' },
    source: 'fee.py',
    code: 'def fee(n):\n    if n > 10:\n        return n - 1\n    return n * 2\n\ndef refund(n): return -n\n',
    tests: {
      'test_fee.py': 'from fee import fee\ndef test_real():\n    assert fee(2) == 4\ndef test_hollow():\n    fee(2)\n',
      'test_text.py': 'def test_text():\n    assert "refund" in open("fee.py").read()\n',
    },
  },
  {
    name: 'Go',
    needs: ['go'],
    base: {
      'go.mod': 'module shop\n\ngo 1.21\n',
      'old_test.go': 'package shop\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {}\n',
    },
    source: 'fee.go',
    code: 'package shop; func Fee(n int) int {\n\tif n > 10 {\n\t\treturn n - 1\n\t}; return n * 2\n}\nfunc refund(n int) int { return -n }\n',
    tests: {
      'fee_test.go':
        'package shop\nimport "testing"\nfunc TestReal(t *testing.T) { if Fee(2) != 4 { t.Fail() } }\nfunc TestHollow(t *testing.T) { Fee(2) }\n',
      'text_test.go': `package shop\nimport ("os"; "strings"; "testing")
func TestText(t *testing.T) { if text, _ := os.ReadFile("fee.go"); !strings.Contains(string(text), "refund") { t.Fail() } }\n`,
    },
  },
  {
    name: 'Rust',
    needs: ['cargo', 'rust'],
    base: {
      'Cargo.toml': '[package]\nname = "shop"\nedition = "2021"\n',
      '.gitignore': 'target\nCargo.lock\n',
      'src/lib.rs': '',
      'tests/old.rs': '#[test]\nfn old() {}\n',
    },
    source: 'src/lib.rs',
    code: '#![deny(warnings)] #![no_std] pub fn fee(n: i32) -> Result<i32, ()> {\n    if n > 10 {\n        return Ok(n - 1);\n    } Ok(n * 2)\n}\npub fn refund(n: i32) -> i32 { -n }\n',
    tests: {
      'tests/fee.rs':
        '#[test]\nfn real() { assert_eq!(shop::fee(2), Ok(4)); }\n#[test]\nfn hollow() { shop::fee(2).unwrap(); }\n',
      'tests/text.rs': '#[test]\nfn text() { assert!(include_str!("../src/lib.rs").contains("refund")); }\n',
    },
  },
  {
    name: 'Java',
    needs: ['mvn', 'maven'],
    base: {
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
      'src/test/java/OldTest.java': 'public class OldTest {\n  @org.junit.Test public void old() {}\n}\n',
    },
    source: 'src/main/java/Fee.java',
    code: 'class Fee { static int fee(int n) {\n  if (n > 10)\n    return n - 1;\n  return n * 2;\n}\nstatic int refund(int n) { return -n; } }\n',
    tests: {
      'src/test/java/FeeTest.java': `public class FeeTest {\n  @org.junit.Test public void real() { org.junit.Assert.assertEquals(4, Fee.fee(2)); }
  @org.junit.Test public void hollow() { Fee.fee(2); }\n}\n`,
      'src/test/java/TextTest.java': `import java.nio.file.*;\npublic class TextTest {\n  @org.junit.Test public void text() throws Exception {
    org.junit.Assert.assertTrue(Files.readString(Path.of("src/main/java/Fee.java")).contains("refund"));\n  }\n}\n`,
    },
  },
];

test.each(LANGUAGES)(
  '$name: only a real test proves, and code that no test ran is named',
  async ({ needs, base, source, code, tests }) => {
    if (needs) need(...needs);
    const repo = gitRepo(base);
    repo.commit({ [source]: code, ...tests });
    const evidence = await verifyHead(repo, { executionHost: await openExecutionHost({}) });
    const words = (list = []) => list.map(({ name }) => /(real|hollow|text)$/i.exec(name)?.[0].toLowerCase()).sort();
    expect([words(evidence.tests.fixed), words(evidence.discounted)], explained(evidence)).toEqual([
      ['real'],
      ['hollow', 'text'],
    ]);
    expect(evidence).toMatchObject({
      verdict: 'passed',
      reasons: [`1 test fails without the change and passes with it, but no test ran refund in ${source}.`],
      coverage: { unrun: [3, 6].map((line) => ({ path: source, start: line, end: line })), unmeasured: [] },
    });
  },
);
