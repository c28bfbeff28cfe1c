// One small project for each main runner. Its tests keep the processor busy, for about 25 s in 40 parts.

/** Each is a folder's or a file's name. */
export const partNames = (count: number) => Array.from({ length: count }, (_, index) => `part${index}`);

export interface Suite {
  runner: string;
  /** What a person would type to run the checks, and once before that to install or compile. */
  command: string;
  install?: string;
  /** The files that belong to no part. They hold the loop that each test runs. */
  common: Record<string, string>;
  /** A part's code, whose function returns `body`, and its tests of that function for these numbers. */
  part(name: string, body: string, numbers: number[]): [source: [string, string], tests: [string, string]];
}

const lines = <T>(items: T[], write: (item: T) => string) => items.map(write).join('\n');

function javascript(runner: string, command: string, imports: string, devDependencies?: object): Suite {
  return {
    runner,
    command: 'npm test',
    ...(devDependencies && { install: 'npm install --no-audit --no-fund' }),
    common: {
      '.gitignore': 'node_modules\npackage-lock.json\n',
      'package.json': JSON.stringify({ name: 'parts', type: 'module', scripts: { test: command }, devDependencies }),
      'src/work.js': `export function work() {\n  let x = 1;\n  for (let i = 0; i < 85_000_000; i++) x = (x * 31 + i) % 1000003;\n  return x;\n}\n`,
    },
    part: (name, body, numbers) => [
      [`src/${name}.js`, `export function double(n) {\n  return ${body};\n}\n`],
      [
        `test/${name}.test.js`,
        `import assert from 'node:assert/strict';\n${imports}\nimport { double } from '../src/${name}.js';\nimport { work } from '../src/work.js';\n\n${lines(
          numbers,
          (n) =>
            `test('doubles ${n}', () => {\n  assert.ok(work() >= 0);\n  assert.equal(double(${n}), ${2 * n});\n});\n`,
        )}`,
      ],
    ],
  };
}

const pytest: Suite = {
  runner: 'pytest',
  command: '.venv/bin/python -m pytest -q',
  install: 'python3 -m venv .venv && .venv/bin/pip install --quiet pytest',
  common: {
    '.gitignore': '.venv\n__pycache__\n.pytest_cache\n',
    'requirements.txt': 'pytest\n',
    'pytest.ini': '[pytest]\npythonpath = .\n',
    'parts/__init__.py': '',
    'parts/work.py': `def work():\n    x = 1\n    for i in range(4000000):\n        x = (x * 31 + i) % 1000003\n    return x\n`,
  },
  part: (name, body, numbers) => [
    [`parts/${name}.py`, `def double(n):\n    return ${body}\n`],
    [
      `tests/test_${name}.py`,
      `from parts.${name} import double\nfrom parts.work import work\n\n\n${lines(
        numbers,
        (n) => `def test_doubles_${n}():\n    assert work() >= 0\n    assert double(${n}) == ${2 * n}\n\n`,
      )}`,
    ],
  ],
};

const go: Suite = {
  runner: 'go test',
  command: 'go test -count=1 ./... && go vet ./...',
  install: 'go test -run None ./... && go vet ./...',
  common: {
    'go.mod': 'module example.com/parts\n\ngo 1.19\n',
    'work/work.go': `package work\n\nfunc Work() int {\n\tx := 1\n\tfor i := 0; i < 70000000; i++ {\n\t\tx = (x*31 + i) % 1000003\n\t}\n\treturn x\n}\n`,
  },
  part: (name, body, numbers) => [
    [`${name}/${name}.go`, `package ${name}\n\nfunc Double(n int) int {\n\treturn ${body}\n}\n`],
    [
      `${name}/${name}_test.go`,
      `package ${name}\n\nimport (\n\t"testing"\n\n\t"example.com/parts/work"\n)\n\n${lines(
        numbers,
        (n) =>
          `func TestDoubles_${n}(t *testing.T) {\n\tif work.Work() < 0 || Double(${n}) != ${2 * n} {\n\t\tt.Fatal("not doubled")\n\t}\n}\n`,
      )}`,
    ],
  ],
};

const cargo = (parts: string[]): Suite => ({
  runner: 'cargo test',
  command: 'cargo test --workspace',
  install: 'cargo test --workspace --no-run',
  common: {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[package]\nname = "parts"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n',
    'src/lib.rs': `${lines(parts, (name) => `pub mod ${name};`)}\n\npub fn work() -> i64 {\n    (0..60000000i64).fold(1, |x, i| (x * 31 + i) % 1000003)\n}\n`,
    'tests/all/main.rs': `${lines(parts, (name) => `mod ${name};`)}\n`,
  },
  part: (name, body, numbers) => [
    [`src/${name}.rs`, `pub fn double(n: i64) -> i64 {\n    ${body}\n}\n`],
    [
      `tests/all/${name}.rs`,
      lines(
        numbers,
        (n) =>
          `#[test]\nfn doubles_${n}() {\n    assert!(parts::work() >= 0);\n    assert_eq!(parts::${name}::double(${n}), ${2 * n});\n}\n`,
      ),
    ],
  ],
});

/** The suites, each of these parts. */
export const suitesOf = (parts: string[]): Suite[] => [
  javascript('node:test', 'node --test --test-concurrency=2', "import { test } from 'node:test';"),
  javascript('vitest', 'vitest run --maxWorkers=2', "import { test } from 'vitest';", { vitest: '^3' }),
  pytest,
  go,
  cargo(parts),
];
