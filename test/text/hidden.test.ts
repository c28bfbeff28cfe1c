import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { visibleText, withoutHidden } from '../../src/text/hidden.ts';
import { keepEnds, oneLine, sameName } from '../../src/text/strings.ts';

const tags = (text) => [...text].map((letter) => String.fromCodePoint(0xe0000 + letter.codePointAt(0)));
/** Ways to write SECRET such that GitHub shows none of it. */
const HIDDEN = [
  '<!-- SECRET -->',
  '<!--\n\n```\nSECRET\n```\n\n-->',
  '<!\u200b-- SECRET -->',
  '<?php SECRET ?>',
  '<![CDATA[ SECRET ]]>',
  '<img alt="a > SECRET" src="a.png">',
  '<a title=SECRET></a>',
  '<do-SECRET-now>',
  ...['svg', 'math', 'noscript', 'rp', 'template'].map((name) => `a <${name}>SECRET</${name}> b`),
  'a <svg><svg></svg>SECRET</svg>',
  '<div><!--\n\nSECRET\n\n<p>--></div>',
  '<div>\n```\n<!-- SECRET -->',
  '[ ](http://x/SECRET)',
  '> [x]: SECRET',
  '```js SECRET\n```',
  '![SECRET](a.png)',
  '$a \\phantom{\\text{b} \\} SECRET}$',
  '$`\\hphantom{SECRET}`$ and $a % SECRET$',
  '$$\na % SECRET\n\\vphantom {SECRET}\n$$',
  '```math\n\\phantom{\nSECRET}\n```',
  '```mermaid\n%%{init: {\n"a": "SECRET"}}%%\ngraph TD\n  %% SECRET\n  accDescr { SECRET }\n```',
  '- ~~~mermaid\n  %% SECRET\n  ~~~',
  '> ```mermaid\n> %% SECRET\n> ```',
  '[a](https://example.com "SECRET")',
  '[//]: # (SECRET)',
  '[^unused]: SECRET',
  tags('SECRET').join(''),
  tags('SECRET')
    .map((tag) => `&#x${tag.codePointAt(0).toString(16)};`)
    .join(''),
  '\u200c\u200d\u200d\u200c\ufe0f\u202e\x1b',
];
const VISIBLE = [
  '保存后，文件名变成了乱码。',
  'می\u200cخواهم 👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 葛\u{e0100}',
  'Use `<!-- keep -->` or `![alt](a.png "title")`.',
  '```html\n<input type="text"> <!-- kept -->\n[a]: b\n```',
  'It returns List<String>, and a < b > c. See [the docs](https://example.com/a#b).',
  '<script setup>\nconst a = 1;\n</script>',
  'The <style> tag is dropped',
  'From $5, 10% off is not $4. Nor is $a%$b, \\phantom{b} or `$\\phantom{c}$`; $d \\% e$.',
  '````md\n```mermaid\n%% kept\n```\n$\\phantom{a}$\n````',
  '> quoted\n\n- a\n- b',
];
const NOT_SHOWN = '[markup outside a code block, which GitHub does not show]';
const leaks = (text) => /SECRET|&#x|[\u{e0000}-\u{e007f}\u202e]|\u200d\u200d/u.test(text) || text.includes('\x1b');

test('whatever is mixed, nothing hidden reaches the model and everything visible does', () => {
  const mixed = fc.property(fc.array(fc.constantFrom(...HIDDEN, ...VISIBLE), { maxLength: 8 }), (parts) => {
    const seen = visibleText(parts.join('\r\n\r\n'));
    expect(leaks(seen)).toBe(false);
    for (const part of parts.filter((one) => VISIBLE.includes(one))) expect(seen).toContain(part);
  });
  return fc.assert(mixed, { seed: 1, numRuns: 200, examples: [...HIDDEN, ...VISIBLE].map((part) => [[part]]) });
});

test.each([
  ['![a [SECRET] b](a.png)', '[image]'],
  ['[](SECRET)', ''],
  ['```js SECRET\ncode\n```', '```js\ncode\n```'],
  ['| a |\n| - |\n| b | SECRET |', '| a |\n| - |\n| b |'],
  ['[a][b]\n\n[b]: /c "SECRET"\n[b]: SECRET', '[a](/c)'],
  ['[a][SECRET words]\n\n[SECRET words]: /c', '[a](/c)'],
  ['[][r] [&nbsp;](SECRET) [<!-- -->](SECRET)\n\n[r]: /SECRET', ''],
  ['a[^SECRET]\n\n[^SECRET]: b', 'a[^1]\n\n[^1]: b'],
  ['<details>\n<!--\nfirst\n\nSECRET\n-->\n</details>', `<details>\n${NOT_SHOWN}`],
  ['$a\\phantom{SECRET}b$ c', '$ab$ c'],
  ['```mermaid\nA --> B\n%% SECRET\n```', '```mermaid\nA --> B\n\n```'],
  ['a <svg/> b', 'a <svg> b'],
  ['<details>\n<!--\nfirst\n\nSECRET\n-->\n</details>\n\n<!-- b -->\nc', '<details>\n\nc'],
  ['<div title="\n\nSECRET\n\n">', '<div>'],
  ['> <div a\n> SECRET>b', '> <div>b'],
  ['<div\n\nrest', '<div>\nrest'],
  ['<script>\nfoo\n\nrest', '<script>\nfoo\n\nrest'],
  ['An <svg> SECRET\n\nrest', `An <svg>${NOT_SHOWN}\n\nrest`],
  ['<?php\nSECRET', NOT_SHOWN],
  ['a\n\n<!-- SECRET', 'a'],
])('%j is seen as %j', (text, seen) => expect(visibleText(text)).toBe(seen));

test('a long log in an issue is kept as written, and hides nothing after it', () => {
  const log = `\`\`\`\n${'at <anonymous x="1"> [a_b] <!--\n'.repeat(2000)}\`\`\``;
  expect(visibleText(`${log}\n\n![SECRET](a.png)`)).toBe(`${log}\n\n[image]`);
});

test('text with too much markup to parse still loses what is hidden', () => {
  expect(leaks(visibleText(['*_'.repeat(2000), ...HIDDEN].join('\n\n')))).toBe(false);
});

test('text with too much markup to parse keeps its code', () => {
  const text = `${'- x\n'.repeat(800)}\n\`\`\`html\n<a b="c"><!-- d --> a[i](x, y)\n\`\`\`\n\`![e](f g)\``;
  expect(visibleText(text)).toBe(text);
});

test.each([
  ['`<!-- a -->` <!-- b -->c', '`<!-- a -->` c'],
  ['~~~\n<!-- a -->\n~~~\n<!-- b', '~~~\n<!-- a -->\n~~~'],
  ['<!-- ` -->a<!-- ` -->', 'a'],
  ['don`t\n\n<!-- a -->`', 'don`t\n\n`'],
  ['\\`<!-- a -->`', '\\``'],
  ['the <!-- opener', 'the <!-- opener'],
])('without its comments, %j is %j', (text, left) => expect(withoutHidden(text)).toBe(left));

test('a cut never parts a character', () => {
  const characters = ['a', '名', '𠮷', 'e\u0301', '👩\u200d👩\u200d👧', 'กำ'];
  const whole = new RegExp(`^(?:${characters.join('|')})*$`, 'u');
  const cuts = fc.property(
    fc.array(fc.constantFrom(...characters)),
    fc.integer({ min: 2, max: 30 }),
    (parts, limit) => {
      const text = parts.join('');
      expect(oneLine(text, limit).length).toBeLessThanOrEqual(limit);
      expect(oneLine(text, limit).replace(/…$/, '')).toMatch(whole);
      expect(keepEnds(text, limit).replace(/\n.*\n/, '')).toMatch(whole);
    },
  );
  return fc.assert(cuts, { seed: 1, numRuns: 300 });
});

test('a label is the same in any letter case, spacing and width', () => {
  for (const label of ['Agent', ' AGENT ', 'ａｇｅｎｔ', 'agent\u200b']) expect(sameName(label, 'agent')).toBe(true);
  expect(sameName('🤖\ufe0f 代理：Größe', '🤖代理: GRÖSSE')).toBe(true);
  for (const label of ['agents', 'agent-done', 'no agent']) expect(sameName(label, 'agent')).toBe(false);
});
