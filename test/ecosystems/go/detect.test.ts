import { expect, test } from 'vitest';
import { detected } from '../detected.ts';

const module = (folder) => ({ [`${folder}go.mod`]: '', [`${folder}a_test.go`]: '' });
const suites = ({ listed }) => listed.filter((line) => line.startsWith('test: '));

test('a module inside another is tested, since `./...` stops at it', async () => {
  const found = await detected({ ...module(''), ...module('sub/'), 'sub/deep/go.mod': '', 'sub/deep/x/a_test.go': '' });
  expect(suites(found)).toEqual(['test: go test ./...', 'test: sub: go test ./...', 'test: sub/deep: go test ./...']);
  expect(found.install).toContain('(cd ./sub && go mod download || true)');
});

test('a module with no test of its own, or in a folder that Go ignores, is left alone', async () => {
  const ignored = ['a/testdata/m/', 'vendor/m/', '_examples/', '.tools/', 'node_modules/m/', 'test/fixtures/m/'];
  const found = await detected(Object.assign({ 'tools/go.mod': '' }, ...['', ...ignored].map(module)));
  expect(suites(found)).toEqual(['test: go test ./...']);
});

test('go.work names its modules in any spelling, and only by `use`', async () => {
  const work = [
    'go 1.21',
    'use . // the root',
    'use (\r\n\t./a\r\n\tb // ./no\r\n\t"./c d"\r\n\t// ./old\r\n\t`e/`\r\n)',
    'replace (\n\texample.com/x => ./x\n)',
  ];
  const found = await detected({ 'go.work': work.join('\n'), ...module('unlisted/') });
  expect(suites(found)).toEqual([`test: go test ./... ./a/... ./b/... './c d/...' ./e/...`]);
});
