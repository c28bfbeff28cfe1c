import { expect, test } from 'vitest';
import { gitRepo } from '../support/git-repo.ts';
import { explained, openExecutionHost, verifierFor } from '../verify/verifier-setup.ts';
import { CI, workflow } from './found.ts';

/** Verifies each change in turn, after the base has run, and gives the logs of head's first run of each check. */
async function afterBase(repo, config, ...changes) {
  const logs = [];
  const onRun = ({ state, repeat, kind }, log) =>
    void (state === 'head' && !repeat && kind !== 'setup' && logs.push(log));
  const { verifier } = await verifierFor(repo, { executionHost: await openExecutionHost(), config, onRun });
  await verifier.baseline();
  const results = [];
  for (const files of changes) {
    repo.git('reset', '--hard', repo.base);
    results.push({ ...(await verifier.verify({ head: repo.commit(files) })), log: logs.splice(0).join('\n') });
  }
  return results;
}

const source = (name, value) => `package ${name}\n\nconst Value = ${value}\n`;
const MODULE = { 'go.mod': 'module m\n\ngo 1.19\n', 'a/a.go': source('a', 1), 'b/b.go': source('b', 1) };

test('Go compiles only what differs from the base, and one change leaves nothing for the next', async () => {
  const repo = gitRepo(MODULE);
  const config = { checks: [{ name: 'build', kind: 'build', run: 'go build -v ./...' }] };
  const changed = { 'a/a.go': source('a', 2) };
  const results = await afterBase(repo, config, changed, { ...changed, 'README.md': '' });
  expect(results.map(({ log }) => log.trim())).toEqual(['m/a', 'm/a']);
});

test('a job that builds in a way of its own starts from what it compiled on the base', async () => {
  const steps = ['go build -v ./...', 'sh test.sh'];
  const jobs = { plain: steps, patched: ['sed -i s/1/3/ b/b.go', ...steps] };
  const repo = gitRepo({ ...MODULE, 'test.sh': '', [CI]: workflow(jobs) });
  const [{ log }] = await afterBase(repo, {}, { 'a/a.go': source('a', 2) });
  expect(log.match(/^m\/\w$/gm)).toEqual(['m/a', 'm/a']);
});

test("Cargo sees every edit behind the base's cache, and finds no program that a change removes", async () => {
  const tests = (body) => `#[test]\nfn works() {\n    ${body}\n}\n`;
  const repo = gitRepo({
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n',
    'src/lib.rs': 'pub fn double(n: i32) -> i32 {\n    n + 2\n}\n',
    'src/bin/tool.rs': 'fn main() {}\n',
    'tests/tool.rs': tests('assert!(std::path::Path::new("target/debug/tool").exists());'),
  });
  const fix = {
    'src/lib.rs': 'pub fn double(n: i32) -> i32 {\n    n * 2\n}\n',
    'tests/double.rs': tests('assert_eq!(m::double(3), 6);'),
  };
  const [fixed, removed] = await afterBase(repo, {}, fix, { 'src/bin/tool.rs': null });
  expect(fixed.verdict, explained(fixed)).toBe('proven');
  expect(removed.tests.broken, explained(removed)).toMatchObject([{ file: 'tests/tool.rs' }]);
});
