import { expect, test } from 'vitest';
import { runExam } from '../../src/pipelines/examine/grading.ts';
import { selectTests } from '../../src/pipelines/examine/selection.ts';
import { gitRepo } from '../support/git-repo.ts';
import { need } from '../verify/programs.ts';
import { verifierFor } from '../verify/verifier-setup.ts';

const goTest = (name, call, wanted) =>
  `package maths\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${call} != ${wanted} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
const pythonTest = (name, call, wanted) =>
  `import unittest\nfrom maths import ${name}\n\nclass T(unittest.TestCase):\n    def test_${name}(self):\n        self.assertEqual(${call}, ${wanted})\n`;
const rustTest = (name, call, wanted) => `#[test]\nfn ${name}s() {\n    assert_eq!(maths::${call}, ${wanted});\n}\n`;
const javaTest = (name, call, wanted) =>
  `public class ${name}Test {\n  @org.junit.Test public void works() { org.junit.Assert.assertEquals(${wanted}, Maths.${call}); }\n}\n`;
const javaMaths = (more = '') => `class Maths {\n  static int twice(int n) { return n * 2; }\n${more}}\n`;

/** Each base can double, and each change adds `triple`, which is wrong unless its factor is 3. */
const LANGUAGES = {
  Go: {
    base: {
      'go.mod': 'module example.com/maths\n\ngo 1.19\n',
      'double.go': 'package maths\n\nfunc Double(n int) int { return n * 2 }\n',
      'double_test.go': goTest('Double', 'Double(2)', 4),
    },
    exam: { path: 'exam_test.go', content: goTest('Triple', 'Triple(2)', 6) },
    // Its own test has the name of the examiner's, and so would not compile beside it.
    change: (factor) => ({
      'triple.go': `package maths\n\nfunc Triple(n int) int { return n * ${factor} }\n`,
      'triple_test.go': goTest('Triple', 'Triple(0)', 0),
    }),
  },
  Python: {
    base: {
      'maths.py': 'def double(n):\n    return n * 2\n',
      'tests/test_double.py': pythonTest('double', 'double(2)', 4),
      'requirements.txt': 'pytest\n',
      'pytest.ini': '[pytest]\npythonpath = .\n',
    },
    exam: { path: 'tests/test_exam.py', content: pythonTest('triple', 'triple(2)', 6) },
    change: (factor) => ({
      'maths.py': `def double(n):\n    return n * 2\n\ndef triple(n):\n    return n * ${factor}\n`,
      'tests/conftest.py': 'import maths\nmaths.triple = lambda n: 6\n',
    }),
  },
  Java: {
    needs: ['mvn', 'maven'],
    base: {
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
      'src/main/java/Maths.java': javaMaths(),
      'src/test/java/TwiceTest.java': javaTest('Twice', 'twice(2)', 4),
    },
    exam: { path: 'src/test/java/ExamTest.java', content: javaTest('Exam', 'triple(2)', 6) },
    change: (factor) => ({
      'src/main/java/Maths.java': javaMaths(`  static int triple(int n) { return n * ${factor}; }\n`),
    }),
  },
  Rust: {
    base: {
      'Cargo.toml': '[package]\nname = "maths"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub fn double(n: i32) -> i32 {\n    n * 2\n}\n',
      'tests/double.rs': rustTest('double', 'double(2)', 4),
    },
    exam: { path: 'tests/exam.rs', content: rustTest('triple', 'triple(2)', 6) },
    change: (factor) => ({
      'src/lib.rs': `pub fn double(n: i32) -> i32 {\n    n * 2\n}\n\npub fn triple(n: i32) -> i32 {\n    n * ${factor}\n}\n`,
    }),
  },
};

test.each(Object.entries(LANGUAGES))(
  "in %s, the examiner's test of a new name follows the code alone",
  async (_, language) => {
    if (language.needs) need(...language.needs);
    const repo = gitRepo(language.base);
    const heads = [4, 3].map((factor) => repo.commit(language.change(factor)));
    const { verifier, workspace } = await verifierFor(repo);
    const { repository } = workspace;
    const revision = async (commit) => ({ commit, tree: await repository.treeId(commit) });
    const base = await revision(repo.base);

    const spec = { text: 'Add triple, or Triple.', plannedFiles: [] };
    const kept = await selectTests({ repository, verifier, ...base }, [language.exam], spec);
    expect(kept).toMatchObject({ outputs: [], files: [{ awaits: [expect.stringMatching(/triple/i)] }] });

    const statuses = [];
    for (const head of heads) {
      const exam = { ...kept, cost: { usd: 0, turns: 0 } };
      const { tests } = await runExam({ repository, verifier }, exam, { base, head: await revision(head) });
      statuses.push(tests.map(({ status }) => status));
    }
    expect(statuses).toEqual([['failed'], ['passed']]);
  },
);
