import { expect, test } from 'vitest';
import { commitMessage, subjectInStyle } from '../../src/report/commit-message.ts';

test.each([
  ['Keep the sign.', ['fix: one', 'feat(api): two', 'Merge pull request #1'], 'fix: keep the sign'],
  ['feat(cli): add a flag', ['fix: one', 'chore: two'], 'feat(cli): add a flag'],
  ['fix: keep the sign', ['Add one', 'Remove two'], 'Keep the sign'],
  ['parseURL keeps the port', ['Add one', 'Remove two'], 'parseURL keeps the port'],
  ['HTTP is optional', ['add one', 'remove two'], 'HTTP is optional'],
  ['修复符号', [], '修复符号'],
])('%j after %j becomes %j', (title, recent, subject) => {
  expect(subjectInStyle(title, recent, true)).toBe(subject);
});

test("a commit message closes no issue, pings nobody and does not skip the repository's CI", () => {
  const subject = subjectInStyle('Fixes #9 [skip [skip ci]ci]', [], true);
  const why = 'Resolves example/other#3 for @someone in @scope/name.';
  expect(commitMessage({ subject, why, issue: 1, signedOffBy: { name: 'bot', email: 'bot@example.com' } })).toBe(
    'Fixes issue #9 [skip _skip ci_ci]\n\nResolves issue example/other#3 for `@someone` in `@scope/name`.\n\nRefs: #1\nSigned-off-by: bot <bot@example.com>',
  );
});
