import { expect, test } from 'vitest';
import { ruleScope } from '../../src/agent/instruction-files.ts';
import { Instructions } from '../../src/agent/instructions.ts';
import { plannedFilesPrompt } from '../../src/pipelines/solve/planned-files.ts';

const COPILOT = '.github/instructions/web/a.instructions.md';
const CLAUDE = '.claude/rules/a.md';
const FILES = ['a.ts', 'src/b.tsx', 'src/c.py', 'web/src/d.ts'];

test.each([
  [COPILOT, 'applyTo: "**/*.ts,**/*.tsx"', ['a.ts', 'src/b.tsx', 'web/src/d.ts']],
  [COPILOT, "description: 'x: y'\r\napplyTo: 'src/**/*.{tsx, py}'\r", ['src/b.tsx', 'src/c.py']],
  [COPILOT, 'applyTo: **/*.py, web/** # why', ['src/c.py', 'web/src/d.ts']],
  [COPILOT, 'applyTo: ["*.py", "a.ts"]', ['a.ts', 'src/c.py']],
  [COPILOT, 'applyTo: >-\n  a.ts,\n  web/**', ['a.ts', 'web/src/d.ts']],
  [COPILOT, 'applyTo: "**"', 'all'],
  [COPILOT, 'description: Only when asked for', []],
  [CLAUDE, 'paths:\n  - "src/**"\n\n  - "!**/*.py"\nname: x', ['src/b.tsx']],
  [CLAUDE, 'paths:\r\n- **/*.py\r\n- {a,z}.ts\r', ['a.ts', 'src/c.py']],
  [CLAUDE, 'paths: src/**/*.py', ['src/c.py']],
  [CLAUDE, 'description: Always', 'all'],
  [`web/${CLAUDE}`, 'paths: src/**', ['web/src/d.ts']],
  [`web/${CLAUDE}`, '', ['web/src/d.ts']],
])('%s with %j', (path, matter, expected) => {
  const scope = ruleScope(path, `---\n${matter}\n---\nThe rule.`);
  expect(scope === 'all' ? scope : FILES.filter(scope)).toEqual(expected);
});

/** A tree in memory, in which a file's id is made of its path. */
function tree(files) {
  const entries = Object.keys(files).map((path) => ({ path, mode: '100644', oid: `#${path}` }));
  const repository = {
    entries: async () => entries,
    blobs: async (ids) => ids.map((id) => Buffer.from(files[id.slice(1)])),
  };
  return { repository, instructions: new Instructions(repository, entries) };
}
const named = (text) => [...text.matchAll(/^<\w+ (?:file|path)="(.*)">/gm)].map(([, path]) => path);

test('a rule comes with the first file that it applies to, and again after a compaction', async () => {
  const { instructions } = tree({
    '.claude/rules/all.md': 'Always.',
    '.claude/rules/py.md': '---\npaths: "**/*.py"\n---\nSnakes.',
    [COPILOT]: '---\napplyTo: "**/*.ts"\n---\nTypes.',
    'src/a.ts': '',
  });
  const opening = await instructions.covering(['src/**']);
  expect(named(opening)).toEqual(['.claude/rules/all.md', COPILOT]);
  expect(opening).not.toContain('applyTo');
  expect(named(await instructions.above(['new.py', 'src/a.ts']))).toEqual(['.claude/rules/py.md']);
  expect(await instructions.above(['new.py'])).toBe('');
  instructions.forgetNested();
  expect(named(await instructions.above(['new.py']))).toEqual(['.claude/rules/py.md']);
});

test('imports are followed five deep, once each, and not out of code, comments or the repository', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((at) => [`docs/${at}.md`, `@${at + 1}.md @../CLAUDE.md`]));
  const { instructions } = tree({
    ...chain,
    'CLAUDE.md': 'See @./docs/1.md. Not `@no.md`, me@no.md, @/no.md or @../no.md <!-- @no.md -->\n```\n@no.md\n```',
    'no.md': 'No.',
  });
  expect(named(await instructions.covering([]))).toEqual(['CLAUDE.md', ...Object.keys(chain).slice(0, 5)]);
});

test('the coder is given the planned files that are text and fit whole', async () => {
  const many = Object.fromEntries([1, 2, 3, 4].map((at) => [`many/${at}`, 'x']));
  const { repository } = tree({
    ...many,
    'few/a': 'a',
    'few/b': 'b',
    own: 'x\r\ny',
    big: 'x'.repeat(30_000),
    bin: '\0',
  });
  const prompt = await plannedFilesPrompt(repository, 'tree', ['few/**', 'many/*', 'own', 'big', 'bin', 'new']);
  expect(named(prompt)).toEqual(['own', 'few/a', 'few/b']);
  expect(prompt).toContain('x\ny');
});
