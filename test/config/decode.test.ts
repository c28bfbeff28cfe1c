import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadEnvironment } from '../../src/config/data-dir.ts';
import { mcpServers } from '../../src/config/mcp.ts';
import { prepareForAppending } from '../../src/eval/tasks/json-lines.ts';
import { readTasks } from '../../src/eval/tasks/task.ts';
import { tempDir } from '../support/git-repo.ts';

const TASK = {
  instance_id: 'größe',
  repo: 'example',
  base_commit: 'abcdef1',
  problem_statement: 'Fix it',
  patch: 'A patch',
  test_patch: '',
  FAIL_TO_PASS: ['one'],
  PASS_TO_PASS: [],
};

function save(bytes) {
  const path = join(tempDir(), 'file');
  writeFileSync(path, bytes);
  return path;
}

describe.each([
  ['UTF-8', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('in %s with a byte-order mark', (_, encode) => {
  test('a .env file is read', () => {
    const loaded = loadEnvironment(save(encode('DATA_DIR=/größe\r\n')), {});
    expect(loaded).toEqual({ env: { DATA_DIR: '/größe' }, mistakes: [] });
  });

  test('a file of MCP servers is read', () => {
    const file = save(encode('mcpServers: { wiki: { command: größe, roles: coder, tools: find } }'));
    expect(mcpServers({ MCP_CONFIG: file })).toMatchObject([{ name: 'wiki', command: 'größe' }]);
  });

  test('a file of tasks is read', async () => {
    expect(await readTasks(save(encode(`${JSON.stringify(TASK)}\r\n`)))).toEqual([TASK]);
  });
});

test('no task is appended to a UTF-16 file, which that would spoil', async () => {
  const bytes = Buffer.from(`\ufeff${JSON.stringify(TASK)}`, 'utf16le');
  const file = save(bytes);
  await expect(prepareForAppending(file)).rejects.toThrow('is not UTF-8');
  expect(readFileSync(file)).toEqual(bytes);
});
