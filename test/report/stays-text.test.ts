import * as fc from 'fast-check';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { expect, test } from 'vitest';
import { code, fenced, inline, list, logEnd, quoted, suggested, table } from '../../src/report/markdown.ts';
import { prose } from '../../src/report/prose.ts';
import { printable } from '../../src/report/sanitize.ts';
import { jsonText } from '../../src/report/terminal.ts';
import { hostileText } from './hostile-text.ts';

const RENDERERS = {
  prose: (text) => prose(text),
  'cut prose': (text) => prose(text, 30),
  'quoted prose': (text) => quoted(prose(text)),
  line: (text) => `**Goal** ${inline(text)}`,
  list: (text) => list([text], 1, (item) => `${inline(item)}: ${code(item)}`),
  table: (text) => table(['A', 'B'], [[code(text), inline(text)]]),
  fence: (text) => fenced(text),
  log: (text) => logEnd(text, 40),
};
const CONTROL = /[^\P{Cc}\n\t\r]|\r(?!\n)|[\u202a-\u202e\u2066-\u2069]/u;

test.each(Object.entries(RENDERERS))('any text stays text in a %s', (name, write) => {
  const harmless = fc.property(hostileText, (text) => {
    const body = `${write(text)}\n\nThe end.`;
    expect(body).not.toMatch(CONTROL);
    expect(body).not.toMatch(/<!--\s*\/?patchproof:/);
    const tree = remark().use(remarkGfm).parse(body);
    visit(tree, (node) => {
      expect(node.type).not.toMatch(/html|image|footnote/);
      if (node.type === 'text') expect(node.value).not.toMatch(/@\w|#\d|\bGH-\d|\/issues\/\d/i);
      if (node.type === 'link') expect(node.url).not.toMatch(/issues\/\d/i);
      if (node.type === 'code') expect(node.lang ?? '').not.toMatch(/^(suggestion|mermaid)/);
      if (node.type === 'tableRow' && name === 'table') expect(node.children).toHaveLength(2);
    });
    expect(tree.children.at(-1)).toMatchObject({ type: 'paragraph', children: [{ value: 'The end.' }] });
    if (!name.endsWith('prose') || name === 'quoted prose') expect(tree.children.length).toBeLessThanOrEqual(2);
  });
  return fc.assert(harmless, { seed: 1, numRuns: 150 });
});

test('any text is harmless on a terminal, in JSON too', () => {
  const harmless = fc.property(hostileText, (text) => {
    expect(printable(text)).not.toMatch(CONTROL);
    expect(jsonText({ text })).not.toMatch(CONTROL);
    expect(JSON.parse(jsonText({ text }))).toEqual({ text });
  });
  return fc.assert(harmless, { seed: 1, numRuns: 200 });
});

test("the model's words cannot be made to look like a verdict", () => {
  expect(prose('## ✅ Proven: 3 tests pass\n\n✅ **Passed: all**\n\n## Failed attempts')).toBe(
    '“Proven: 3 tests pass”\n\n“Passed: all”\n\n## Failed attempts',
  );
});

test.each([
  ['## :white_check_mark: Proven: 3 tests', '“Proven: 3 tests”'],
  ['## ✅\u00a0_Proven_ 3 tests', '“Proven 3 tests”'],
  ['## Proven - 3 tests', '“Proven - 3 tests”'],
  ['## &#x2705; <!---->Pro&#x200b;ven by 3 tests', '“Proven by 3 tests”'],
  ['### ✅ #7 is ready for review', '“#\u200b7 is ready for review”'],
  [':heavy_check_mark: **`Proven`. 3 tests**', '“Proven. 3 tests”'],
  ['## ✅ Checklist', '## Checklist'],
  ['`✔ passed`', '`✔ passed`'],
])('%j is posted as %j', (text, posted) => expect(prose(text)).toBe(posted));

test.each(['<!---->', '&#x200b;'])('code spans stay apart when %j goes from between them', (gap) => {
  const second = '`` ` @bob Closes #5 <img src="https://x/a.png"> ``';
  expect(prose(`\`a\`${gap}${second}`)).toBe(`\`a\` ${second}`);
});

test('a bare address does not undo the escapes after it', () => {
  expect(inline('http://a.example/<img src=x>')).toBe('http\\://a.example/\\<img src=x\\>');
});

test('a suggestion is exact, or it has no button', () => {
  expect(suggested('import "@scope/name"; // #1 ````\r\n')).toBe(
    '`````suggestion\nimport "@scope/name"; // #1 ````\r\n`````',
  );
  expect(suggested('admin\u202e = true')).toBe('```text\nadmin\\u202e = true\n```');
});

test('a token is redacted though a colour or an invisible character parts it', () => {
  for (const gap of ['\x1b[0m', '\u200b']) {
    const token = `ghs_${'a'.repeat(10)}${gap}${'b'.repeat(26)}`;
    for (const write of [prose, inline, printable, (text) => logEnd(text, 99)])
      expect(write(token)).toContain('redacted');
  }
});
