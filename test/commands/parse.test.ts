import { expect, test } from 'vitest';
import { parseCommand } from '../../src/commands/parse.ts';
import { prose } from '../../src/report/prose.ts';
import { visibleText } from '../../src/text/hidden.ts';

test.each([
  ['/agent retry', 'retry', ''],
  ['  /Agent   RETRY  use `trim()`\r\n\r\n- and a list', 'retry', 'use `trim()`\n\n- and a list'],
  ['Thanks!\n/agent retry: keep the API', 'retry', 'keep the API'],
  ['> /agent help\n\n/agent retry', 'retry', ''],
  ['/agent', 'help', ''],
  ['/agent?', 'help', ''],
  ['／ａｇｅｎｔ　ＲＥＴＲＹ：保留（接口）', 'retry', '保留（接口）'],
  ['/agent retry请保留接口。', 'retry', '请保留接口。'],
  ['\ufeff/agent\u00a0retry。', 'retry', ''],
  ['Hello\r/ agent\treview!!', 'review', ''],
  ['/agent remember .env is never committed', 'remember', '.env is never committed'],
  ['Wrap it in `<pre>`.\n/agent fix', 'fix', ''],
  ['<pre>log</pre>\n\n/agent fix', 'fix', ''],
  ['/agent 重试', '重试', ''],
  ['/agent re-try', 're-try', ''],
  ['/agnet retry', 'help', ''],
  ['/agents retry', 'help', ''],
  ['@patchproof /agent retry', 'help', ''],
  ['don`t\n/agent retry', 'retry', ''],
  ['Returns <code> always\n\n/agent retry', 'retry', ''],
  ['Use `<!--` here.\n\n/agent retry', 'retry', ''],
  ['1. Run\n   ```\n   a\n   ```\n/agent retry <!-- hidden -->', 'retry', ''],
  ['/agent remember Keep `<!-- prettier-ignore -->` lines', 'remember', 'Keep `<!-- prettier-ignore -->` lines'],
  ['/agent retry the `<!--` opener is dropped; also fix X', 'retry', 'the `<!--` opener is dropped; also fix X'],
  ['/agentretry', 'help', ''],
  ['/agnet retry\n/agent retry', 'retry', ''],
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
  '/agents is the folder',
  '```\n/agent retry\n    ```\n/agent approve\n```',
  '```\n\t```\n/agent approve\n```',
  '- ```\n  a\n```\n/agent approve\n```',
  '<details>\n```\n/agent approve\n```',
  '``a ` b\n/agent approve ``',
  'See <code>\n\n/agent approve\n</code>',
  '/agent.yml is the file',
  '- ~~~\n  /agent retry\n  ~~~',
  '~~~ `js`\n/agent retry\n~~~',
  '<pre>\n\n/agent retry\n</pre>',
  '<blockquote>\n/agent retry\n</blockquote>',
  '> /agnet retry',
  '/agent/src/index.ts is the file',
])('%j is not', (text) => {
  expect(parseCommand(text)).toBeUndefined();
});

test('markup that would stall a Markdown parser is not given to one', () => {
  const tangle = `${'*_'.repeat(16_000)}a${'_*'.repeat(16_000)}`;
  expect(parseCommand(`/agent retry\n\n${tangle}`)).toEqual({ command: 'retry', guidance: tangle });
  expect(visibleText(`${tangle}<!-- hidden -->`)).toBe(tangle);
  expect(prose(tangle)).toMatch(/^```text\n/);
  expect(visibleText('`<!-- code -->` <!-- hidden -->')).toBe('`<!-- code -->`');
});
