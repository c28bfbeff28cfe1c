import { expect, test } from 'vitest';
import { explainNoChecks, judgeMissingTests } from '../../../src/verify/judge/missing-checks.ts';
import { changed } from './observations.ts';

const NONE = { checks: [], configured: false, leftOut: [] };
const SECRET = { name: 'Test', reason: 'needs the secret KEY', isCheck: true, from: { path: 'ci.yml', line: 9 } };

test.each([
  [NONE, ['api/package.json'], 'no test command follows from api/package.json, and no workflow runs one'],
  [NONE, ['main.zig'], 'it has no manifest that Patchproof knows'],
  [{ ...NONE, leftOut: [SECRET] }, [], 'needs the secret KEY: "Test" (ci.yml:9)'],
  [{ ...NONE, configured: true }, [], 'the configuration lists none'],
])('having no check is explained, with the remedy (%#)', (environment, paths, cause) => {
  const reason = explainNoChecks(environment, paths);
  expect(reason).toContain(cause);
  expect(reason).toContain('"checks:" in .github/agent.yml');
});

test.each([
  [['README.md'], 'notVerified'],
  [['README.md', 'lib.js'], 'gaps'],
])('with a linter and no tests, a change to %j adds to %s', (paths, list) => {
  const files = paths.map((path) => changed(path, 'a', 'b'));
  expect(Object.keys(judgeMissingTests({ ...NONE, checks: [{ kind: 'lint' }] }, [], files))).toEqual([list]);
});
