import { expect, test } from 'vitest';
import { reviseAccount } from '../../src/pipelines/solve/account.ts';
import { fencedFile, logEnd } from '../../src/report/markdown.ts';
import { prose } from '../../src/report/prose.ts';
import { withModelText } from '../../src/report/pull-request.ts';

test.each([
  ['a repair', { summary: 'Changed `<=` to `<`.' }, 'repair', 'Adds paging.'],
  ['an addition', { summary: 'Adds a limit.' }, 'addition', 'Adds paging.\n\nAdds a limit.'],
  ['the same again', { summary: 'Adds paging.' }, 'addition', 'Adds paging.'],
  ['the same and more', { summary: 'Adds paging. And a limit.' }, 'addition', 'Adds paging. And a limit.'],
  ['an account of the whole', { summary: 'Adds cursors.', whole: true }, 'repair', 'Adds cursors.'],
  ['no result', undefined, 'addition', 'Adds paging.'],
])('the summary after %s', (_, later, kind, summary) => {
  expect(reviseAccount({ summary: 'Adds paging.' }, later, kind).summary).toBe(summary);
});

const LATER = '_The model wrote this after later work; it is not evidence._';

test.each([
  ['is replaced between what people added', 'Mine.\r\n\r\nA\r\nB\r\n\r\nMine too.', 'C', 'Mine.\n\nC\n\nMine too.'],
  ['is shortened', 'A\nB', 'A', 'A'],
  ['stays once a person has edited it', 'A, b', 'A\nB\n\nC', `A, b\n\n${LATER}\n\nC`],
  ['is not brought back if nothing is new', 'Mine.', 'A\nB', 'Mine.'],
  ['is not written twice', 'A\nB\n\nC', 'A\nB\n\nC', 'A\nB\n\nC'],
])("the model's text %s", (_, description, latest, expected) => {
  expect(withModelText(description, 'A\nB', latest)).toBe(expected);
});

test.each([
  [fencedFile('x', 'test/a.test.ts'), 'ts'],
  [fencedFile('x', 'v1.2/Makefile'), 'text'],
  [fencedFile('x', 'a.suggestion'), 'text'],
  [logEnd('x', 10), 'text'],
  [prose('```\nx\n```'), 'text'],
])('a fence names its language: %j', (block, language) => {
  expect(block).toBe(`\`\`\`${language}\nx\n\`\`\``);
});
