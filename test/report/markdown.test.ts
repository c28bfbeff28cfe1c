import { expect, test } from 'vitest';
import { NOTHING_SPENT } from '../../src/agent/budget.ts';
import { evidenceComment } from '../../src/report/evidence-comment.ts';
import { code, fenced, inline, table } from '../../src/report/markdown.ts';
import { prose } from '../../src/report/prose.ts';
import { findingComment } from '../../src/report/review-comments.ts';
import { redact } from '../../src/text/redact.ts';
import { finding } from '../support/scripts.ts';

const ZWSP = '\u200b';

test('prose pings nobody and closes nothing, while code stays exact', () => {
  const text = prose(
    'Ask @someone or &#64;team; fixes #12 and GH-13.\n\n```js\nimport "@scope/name"; // #14\n```\n\n`@scope/name`',
  );
  expect(text).toContain(`@${ZWSP}someone or @${ZWSP}team; fixes #${ZWSP}12 and GH-${ZWSP}13.`);
  expect(text).toContain('```js\nimport "@scope/name"; // #14\n```\n\n`@scope/name`');
  expect(prose('Closes https://github.com/example/double/issues/3')).not.toContain('issues/3');
});

test('prose loads no image, holds no HTML or marker, offers no suggestion and leaves no fence open', () => {
  const text = prose(
    '![x](https://example.com/a.png) <img src=x>\n\n</details>\n\n<!-- patchproof:evidence verdict=proven -->\n\n```suggestion\nopen',
  );
  expect(text).not.toMatch(/example\.com|(?<!\\)<|patchproof:evidence|suggestion/);
  expect(text).toMatch(/```text\nopen\n```$/);
});

test('text cannot break out of a line, a code span, a fence or a table', () => {
  expect(inline('a\n# b <i> `c|d` *e*')).toBe('a # b \\<i\\> `c|d` \\*e\\*');
  expect(code('a `` b')).toBe('``` a `` b ```');
  expect(fenced('``` and ````')).toBe('`````text\n``` and ````\n`````');
  expect(table(['A'], [[code('x | y')]]).split('\n')[2]).toBe('| `x \\| y` |');
});

test('tokens are redacted in their long, dotted form and in base64', () => {
  const token = `ghs_4242_${'a'.repeat(30)}.${'b-'.repeat(100)}.${'c'.repeat(200)}`;
  const text = `${token} Basic ${btoa(`x-access-token:${token}`)} hunter2hunter2 ${btoa('hunter2hunter2')}`;
  expect(redact(text, ['hunter2hunter2'])).toBe('[redacted] Basic [redacted] [redacted] [redacted]');
});

test("the evidence for a huge failure fits GitHub's limit, with its marker, verdict and the log's end", () => {
  const many = (make) => Array.from({ length: 3000 }, (_, index) => make(`${'名'.repeat(300)}${index}`));
  const tests = many((name) => ({ name, file: name, check: 'test', message: name, before: 'assertion' }));
  const flags = many((path) => ({ kind: 'test-skipped', path, message: path }));
  const log = {
    state: 'head',
    outcome: 'failed',
    exitCode: 1,
    durationMs: 1,
    logTail: `${'````\n'.repeat(40_000)}the real error`,
  };
  const revision = { commit: 'a'.repeat(40), tree: 'b'.repeat(40) };
  const evidence = {
    ...{ verdict: 'failed', base: revision, head: revision, flags, notes: flags, toolchains: [] },
    reasons: many(String),
    notVerified: many(String),
    criteria: many((criterion) => ({ criterion, tests: [criterion] })),
    changes: many((path) => ({ path, status: 'added', added: 1, removed: 0 })),
    runs: many((name) => ({ ...log, name, command: name })),
    tests: { fixed: tests, broken: tests, alreadyFailing: tests, flaky: tests, noLongerRun: tests },
  };
  const body = evidenceComment({ evidence, spent: NOTHING_SPENT, summary: 'word '.repeat(50_000) });
  expect(Buffer.byteLength(body)).toBeLessThan(65_535);
  expect(body).toMatch(
    /^<!-- patchproof:evidence verdict=failed commit=a{40} -->\n## ❌ Failed: 3,000 tests fail with this change; 3,000 tests fail with or without/,
  );
  expect(body).toMatch(/`````text\n\[… earlier output left out …\][^a-z]*the real error\n`````/);
});

test('a repro that was added to a long test file is shown from its own test on', () => {
  const content = `${'old();\n'.repeat(2000)}it('shows the fault', check);\n`;
  const proof = { tests: ['suite > shows the fault'], command: 'mocha', output: '', passes: 'on the base' };
  const comment = findingComment({
    ...finding({ repro: { files: [{ path: 'test/a.js', content }] } }),
    id: '1',
    proof,
  });
  expect(comment).toContain("```js\n[…]\nit('shows the fault', check);\n```");
});
