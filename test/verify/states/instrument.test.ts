import { execFileSync } from 'node:child_process';
import { existsSync, renameSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MAX_REPORT_BYTES } from '../../../src/ecosystems/shared/report-files.ts';
import { instrument } from '../../../src/verify/states/instrument.ts';
import { tempDir, writeFiles } from '../../support/git-repo.ts';

const XML = '<testsuite><testcase classname="a" name="b"/></testsuite>';
const TAP = 'TAP version 13\nok 1 - a\n1..1\n';

async function prepared(command, files = {}, more = {}) {
  const [root, scratch] = [tempDir(), tempDir()];
  writeFiles(root, files);
  const places = { root: { host: root, inside: root }, scratch: { host: scratch, inside: scratch } };
  return { root, scratch, ...(await instrument({ command, cwd: '', ...places, ...more })) };
}

test('an unknown command runs as it was written', async () => {
  const command = 'printf "%s|" a "b c" $#; exit 0 # done';
  const { script, collect } = await prepared(command);
  expect(script.endsWith(`\n${command}`)).toBe(true);
  expect(execFileSync('bash', ['-c', script], { encoding: 'utf8' })).toBe('a|b c|0|');
  expect(await collect('OK\nok so far\nok 1\n5 tests passed\n')).toEqual({});
});

test('TAP on the output counts only for a runner that has no channel of its own', async () => {
  expect((await (await prepared('./run')).collect(`> banner\n${TAP}`)).report.tests).toHaveLength(1);
  expect(await (await prepared('mocha')).collect(TAP)).toEqual({});
});

describe('a report file', () => {
  const withReport = (files = {}, report = 'out/report') => prepared('./run', files, { report });
  const unwritten = { problem: expect.stringContaining('matched nothing: the command did not write') };

  test.each([XML, TAP])('is read when the command writes it', async (content) => {
    const { root, collect } = await withReport();
    writeFiles(root, { 'out/report': content });
    expect((await collect('')).report.tests).toMatchObject([{ status: 'passed' }]);
  });

  test('does not count if it was there before', async () => {
    expect(await (await withReport({ 'out/report': XML })).collect('')).toEqual(unwritten);
    const maven = await prepared('mvn test', { 'a/target/surefire-reports/TEST-a.xml': XML });
    expect(await maven.collect('')).toEqual({});
  });

  test('is neither read nor removed outside the checkout', async () => {
    const outside = tempDir();
    writeFiles(outside, { report: XML });
    for (const report of [`${outside}/report`, `../${outside.split('/').at(-1)}/report`]) {
      expect(await (await withReport({}, report)).collect('')).toEqual(unwritten);
    }
    expect(existsSync(join(outside, 'report'))).toBe(true);
  });

  test.each([
    ['a link', (root, outside) => symlinkSync(join(outside, 'report'), join(root, 'out/report'))],
    ['a FIFO', (root) => execFileSync('mkfifo', [join(root, 'out/report')])],
    [
      'under a linked folder',
      (root, outside) => {
        renameSync(join(root, 'out'), join(root, 'was'));
        symlinkSync(outside, join(root, 'out'));
      },
    ],
  ])('is not read if it is %s', async (_, plant) => {
    const [{ root, collect }, outside] = [await withReport({ 'out/keep': '' }), tempDir()];
    writeFiles(outside, { report: XML });
    plant(root, outside);
    expect(await collect('')).toEqual(unwritten);
  });

  test('is refused if it is oversized', async () => {
    const { root, collect } = await withReport();
    writeFiles(root, { 'out/report': XML });
    truncateSync(join(root, 'out/report'), MAX_REPORT_BYTES + 1);
    expect(await collect('')).toEqual({ problem: expect.stringContaining('too large') });
  });

  test("Maven's are incomplete if a module was left out", async () => {
    const { root, collect } = await prepared('mvn test');
    writeFiles(root, { 'core/target/surefire-reports/TEST-a.xml': XML });
    const summary = (last) => `[INFO] core ...... FAILURE [  1.2 s]\n[INFO] web ....... ${last}\n`;
    expect((await collect(summary('SUCCESS [  0.9 s]'))).report.complete).toBe(true);
    expect((await collect(summary('SKIPPED'))).report.complete).toBe(false);
  });

  test.each(['src', 'src/core', 'build', 'tools/target'])('those of a module at %s are found', async (module) => {
    const { root, collect } = await prepared('mvn test', { [`${module}/pom.xml`]: '' });
    writeFiles(root, { [`${module}/target/surefire-reports/TEST-a.xml`]: XML });
    expect((await collect('')).report?.tests).toHaveLength(1);
  });

  test('those of a sample project that a test builds are not read', async () => {
    const { root, collect } = await prepared('mvn test');
    for (const sample of ['src/test/resources/a', 'src/it/a', 'target/it/a'])
      writeFiles(root, { [`${sample}/pom.xml`]: '', [`${sample}/target/surefire-reports/TEST-a.xml`]: XML });
    expect(await collect('')).toEqual({});
  });

  test("Gradle's are found in each project, with the test's source file", async () => {
    const { root, collect } = await prepared('./gradlew test', { 'app/src/test/kotlin/a/BTest.kt': '' });
    writeFiles(root, { 'app/build/test-results/test/TEST-a.BTest$Inner.xml': XML });
    expect((await collect('')).report).toMatchObject({
      tests: [{ file: 'app/src/test/kotlin/a/BTest.kt' }],
    });
  });
});
