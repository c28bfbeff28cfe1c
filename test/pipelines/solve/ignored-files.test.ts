import { expect, test } from 'vitest';
import { belongsInCommit } from '../../../src/pipelines/solve/ignored-files.ts';

test.each([
  ['test/fixtures/a.log', './test/fixtures/a.log', true, true],
  ['test/fixtures/a.log', 'test/fixtures/*.log', true, true],
  ['test/fixtures/a.log', 'test/**', true, false],
  ['notes.log', 'test/**', false, false],
  ['dist/index.js', 'dist/*.js', false, false],
  ['package-lock.json', 'package-lock.json', true, false],
  ['test/__pycache__/a.pyc', 'test/**', false, false],
  ['test/fixtures/node_modules/a/index.js', 'test/fixtures/node_modules/a/index.js', true, true],
  ['.env', '.env', false, false],
  ['.env.example', '.env.example', true, true],
  ['test/.env', 'test/**', false, false],
  ['config/server.key', 'config/server.key', false, false],
])('%s, planned as %s, is committed if the editor made it (%s) or a command (%s)', (path, planned, ...expected) => {
  expect(['editor', 'command'].map((madeBy) => belongsInCommit(path, [planned], madeBy))).toEqual(expected);
});
