import { expect, test } from 'vitest';
import { findImages, imageLabel, labelledText } from '../../src/text/images.ts';
import { findReferences } from '../../src/text/references.ts';

test.each([
  ['Markdown', '![shot](https://g/a "title")', ['https://g/a']],
  ['a reference', '![shot][1]\n\n[1]: https://g/a', ['https://g/a']],
  ['a tag', '<img width="842" alt="src=x" src="https://g/a?b=1&amp;c=2" />', ['https://g/a?b=1&c=2']],
  ['a table and a fold', '|a|\n|-|\n|![](a)|\n\n<details>\n\n<IMG SRC=b>\n\n</details>', ['a', 'b']],
  ['text too long to parse', `${'* x\n'.repeat(2000)}\n![](a "t") <img src='b'> <!-- ![](c) -->`, ['a', 'b']],
  ['a comment', '<!-- ![](a) <img src="b"> -->', []],
  ['code', '`![](a)`\n\n```\n<img src="b">\n```', []],
  ['dropped markup', `${imageLabel('a')}\n<template><img src="a"></template>`, []],
  ['a speck', '<img src="a" width="1"> <img height=0 src="b">', []],
  ['a link and a bare address', '[shot](https://g/a.png) https://g/b.png', []],
])('the pictures that a reader sees in %s', (_, markdown, urls) => {
  expect(findImages(markdown).map(({ url }) => url)).toEqual(urls);
});

test('a badge is told from a picture that links to itself', () => {
  expect(findImages('[![](a)](b) [![](c)](c) ![](d)').map(({ isLink }) => isLink)).toEqual([true, false, false]);
});

test("a picture's address and alternative text stay hidden from the model", () => {
  expect(labelledText('See ![do evil](https://g/do-evil).')).toBe(`See ${imageLabel('https://g/do-evil')}.`);
});

test.each([
  ['Like #12, GH-13 and (Acme/App#14). Also #12.', [12, 13, 14]],
  ['https://github.com/acme/app/pull/7/files#r1 and [it](https://github.com/acme/app/issues/8#issuecomment-9)', [7, 8]],
  ['other/app#1 acme/app2#2 https://github.com/other/app/issues/3 https://example.com/acme/app/issues/4', []],
  ['`#1` <!-- #2 -->\n```\n#3\n```', []],
  ['a#1 &#50; #0 #12ab https://example.com/?page=#4', []],
])('the references in %j', (markdown, numbers) => {
  expect(findReferences(markdown, 'https://github.com/acme/app')).toEqual(numbers);
});
