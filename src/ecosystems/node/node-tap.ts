import type { ReportFiles } from '../shared/report-files.ts';
import type { TestReport, TestResult } from '../shared/runner.ts';
import { isSkipped, isWhole, type Level, pointName, pointsOutcome, readLevels } from '../shared/tap.ts';

/** The stream that node-tap kept for each test file. */
export async function readNodeTap({ scratch, relative }: ReportFiles): Promise<TestReport[]> {
  const reports: TestReport[] = [];
  for (const run of await scratch.list('node/results', 'folders')) {
    const [cwd, status] = [await scratch.read(`${run}/cwd`), await scratch.read(`${run}/status`)];
    reports.push({ tests: [], loadFailures: [], complete: status !== undefined });
    const folders = [`${run}/files`];
    for (const folder of folders) {
      for (const inner of await scratch.list(folder, 'folders')) folders.push(inner);
      for (const path of await scratch.list(folder)) {
        const file = relative(path.slice(`${run}/files/`.length, -'.tap'.length), cwd);
        const report = parseNodeTap((await scratch.read(path)) ?? '', file);
        // A file that says nothing has crashed, or is a helper that holds no test.
        const loadFailures = [{ file, message: 'The file ended without reporting a test.' }];
        if (report) reports.push(report);
        else if (status !== '0') reports.push({ tests: [], loadFailures, complete: true });
      }
    }
  }
  return reports;
}

/** One file's stream, in which subtests are the tests and the points within them are their assertions. */
export function parseNodeTap(text: string, file: string | undefined): TestReport | undefined {
  const top = readLevels(text);
  if (top.points.length === 0 && top.planned === undefined && !text.includes('# Subtest')) return undefined;
  let complete = isWhole(top);
  const collectTests = ({ points }: Level, path: string[]): TestResult[] =>
    points.flatMap(({ result, inner = { points: [] } }) => {
      const names = [...path, pointName(result)];
      const nests = inner.points.some((point) => point.inner);
      const { subtests = [], assertions = [] } = Object.groupBy(inner.points, (point) =>
        point.inner || (nests && isSkipped(point.result)) ? 'subtests' : 'assertions',
      );
      const results = assertions.map((point) => point.result);
      if ([result, ...results].some(({ ok, name }) => !ok && name.startsWith('test unfinished'))) complete = false;
      const below = collectTests({ points: subtests }, names);
      if (nests && results.length === 0) return below;
      const speaksForItself = results.length === 0 || (!nests && !result.ok);
      const outcome = isSkipped(result)
        ? pointsOutcome([result])
        : pointsOutcome(speaksForItself ? [...results, result] : results);
      return [{ name: names.join(' > '), file, ...outcome }, ...below];
    });
  const tests = collectTests(top, []);
  return { tests, loadFailures: [], complete };
}
