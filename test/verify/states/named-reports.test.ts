import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openReportFiles } from '../../../src/ecosystems/shared/report-files.ts';
import { clearNamedReports, readNamedReports } from '../../../src/verify/states/named-reports.ts';
import { tempDir, writeFiles } from '../../support/git-repo.ts';

const junit = (name) => `<testsuite name="suite"><testcase name="${name}"/></testsuite>`;

async function folder(files) {
  const dir = tempDir();
  writeFiles(dir, files);
  const place = { host: dir, inside: dir };
  return { dir, files: await openReportFiles({ root: place, scratch: place, cwd: '' }) };
}

const WRITTEN = {
  'out/TEST-a.xml': junit('a'),
  'out/b.tap': 'TAP version 13\nok 1 - b\n1..1\n',
  'out/coverage.xml': '<coverage/>',
  'out/deep/TEST-c.xml': junit('c'),
};

test.each([
  ['out/TEST-a.xml', ['a']],
  ['out/*.xml', ['a']],
  ['./out/*.{xml,tap}', ['a', 'b']],
  ['**/TEST-*.xml', ['a', 'c']],
  ['out', ['a', 'b', 'c']],
  ['out/', ['a', 'b', 'c']],
  ['elsewhere/*.xml', []],
  ['../*/out/*.xml', []],
])('report: %s reads %j', async (pattern, wanted) => {
  const reports = await readNamedReports(pattern, (await folder(WRITTEN)).files);
  expect(reports.flatMap(({ tests }) => tests.map(({ name }) => name.at(-1)))).toEqual(wanted);
});

test('reports that are there beforehand are removed, and other files that match are kept', async () => {
  const { dir, files } = await folder(WRITTEN);
  await clearNamedReports('**/*', files);
  expect(Object.keys(WRITTEN).filter((path) => existsSync(join(dir, path)))).toEqual(['out/coverage.xml']);
});

test('an empty file among the reports is not passed over, since its tests would be', async () => {
  const { files } = await folder({ ...WRITTEN, 'out/TEST-d.xml': '' });
  await expect(readNamedReports('out', files)).rejects.toThrow('out/TEST-d.xml is empty');
});
