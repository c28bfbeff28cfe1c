import { expect, test } from 'vitest';
import { parseCommand } from '../../src/app/command.ts';
import { visibleText } from '../../src/policy/text.ts';
import { prose } from '../../src/report/markdown.ts';

test.each([
  ['/agent retry', 'retry', ''],
  ['  /Agent   RETRY  use `trim()`\r\n\r\n- and a list', 'retry', 'use `trim()`\n\n- and a list'],
  ['Thanks!\n/agent retry: keep the API', 'retry', 'keep the API'],
  ['> /agent help\n\n/agent retry', 'retry', ''],
  ['/agent', 'help', ''],
])('%j is a command', (text, command, guidance) => {
  expect(parseCommand(text)).toEqual({ command, guidance });
});

test.each([
  '> /agent retry',
  '> quoted\n/agent retry',
  '```\n/agent retry\n```',
  '    /agent retry',
  '`/agent retry`',
  '`code` /agent retry',
  '`code\n/agent retry`',
  'You can say /agent retry',
  '<!--\n/agent retry\n-->',
  '/agents retry',
  '/agent/src/index.ts is the file',
])('%j is not', (text) => {
  expect(parseCommand(text)).toBeUndefined();
});

test('markup that would stall a Markdown parser is not given to one', () => {
  const tangle = `${'*_'.repeat(16_000)}a${'_*'.repeat(16_000)}`;
  expect(parseCommand(`/agent retry\n\n${tangle}`)).toEqual({ command: 'retry', guidance: tangle });
  expect(visibleText(`${tangle}<!-- hidden -->`)).toBe(tangle);
  expect(prose(tangle)).toMatch(/^```\n/);
  expect(visibleText('`<!-- code -->` <!-- hidden -->')).toBe('`<!-- code -->`');
});
