import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { commitMessage, sanitizeSubject, subjectInStyle } from '../../src/report/commit-message.ts';
import { hostileText } from './hostile-text.ts';

test.each([
  ['Keep the sign.', ['fix: one', 'feat(api): two', 'Merge pull request #1'], 'fix: keep the sign'],
  ['feat(cli): add a flag', ['fix: one', 'chore: two'], 'feat(cli): add a flag'],
  ['fix: keep the sign', ['Add one', 'Remove two'], 'Keep the sign'],
  ['parseURL keeps the port', ['Add one', 'Remove two'], 'parseURL keeps the port'],
  ['HTTP is optional', ['add one', 'remove two'], 'HTTP is optional'],
  ['修复符号', [], '修复符号'],
  ['fix：保留符号。', ['feat: 新增导出', 'fix(接口): 修复乱码'], 'fix: 保留符号'],
  ['Keep the sign', ['新增导出', '修复乱码'], 'Keep the sign'],
  ['исправить знак', ['Добавить экспорт'], 'Исправить знак'],
  ['名'.repeat(80), [], `${'名'.repeat(49)}…`],
  ['#12 crashes', ['fix: one'], 'fix: issue #12 crashes'],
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

test('a body is wrapped by its width, between words or between Chinese characters', () => {
  const address = `https://example.com/${'a'.repeat(80)}`;
  const why = `${'名'.repeat(36)}，${'字'.repeat(30)} and some more words ${address} end`;
  expect(commitMessage({ subject: 'a', why }).split('\n').slice(2)).toEqual([
    '名'.repeat(35),
    `名，${'字'.repeat(30)} and`,
    'some more words',
    address,
    'end',
  ]);
});

test('no text makes a commit message act', () => {
  const harmless = fc.property(hostileText, hostileText, (title, why) => {
    const message = commitMessage({ subject: subjectInStyle(title, ['fix: one'], true), why });
    expect(message).not.toMatch(/\b(fix|fixes|closes):?\s*([\w/]*#|GH-|https:\S*issues\/)\d/i);
    expect(message).not.toMatch(/\[skip\sci\]|authored-by:|(?<![\w`])@\w|[^\P{Cc}\n]|\u202e/iu);
  });
  return fc.assert(harmless, { seed: 1, numRuns: 500, examples: [['It fixes', '#12']] });
});

test("a merge's subject does not act either, whatever a subtask is called", () => {
  expect(sanitizeSubject('Merge "fixes #5 [skip ci] @bob\n\nCo-authored-by: x"')).not.toMatch(
    /fixes #5|\[skip ci\]| @bob|-by:|\n/,
  );
});
