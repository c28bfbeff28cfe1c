import { z } from 'zod';
import { jsonLines } from '../shared/events.ts';
import type { ReportFiles } from '../shared/report-files.ts';
import type { TestReport, TestResult, TestRunner } from '../shared/runner.ts';
import { frontOfPath } from '../shared/runner.ts';
import { linesNamed } from '../shared/traces.ts';

const event = z.object({
  Action: z.string(),
  Package: z.string().default(''),
  Test: z.string().optional(),
  Output: z.string().default(''),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
});

const STATUS = new Map([
  ['pass', 'passed'],
  ['fail', 'failed'],
  ['skip', 'skipped'],
] as const);
const FRAMING = /^\s*(=== [A-Z]+ |--- [A-Z]+: )/;
/** What `sample.sh` prints for each test of a package whose run it cut short. */
const LISTED = /^=== LIST {2}(\S+)\n$/;

/** `go test`, reached through a script that stands in for `go` and adds `-json`. */
export const go: TestRunner = {
  name: 'go',
  runs: ({ program, args }) => (program === 'go' && args[0] === 'test') || program === 'gotestsum',
  markers: ['go.mod', 'go.work'],
  probes: `${import.meta.dirname}/probes`,
  prepend: frontOfPath,
  narrows: () => true,
  isolatesFolders: /_test\.go$/,
  namesFiles: /\.go$/,
  async read(files) {
    const reports: TestReport[] = [];
    for (const run of await files.scratch.list('go/results', 'folders')) {
      const [events = '', errors = '', modules = ''] = await Promise.all(
        ['events', 'errors', 'modules'].map((name) => files.scratch.read(`${run}/${name}`)),
      );
      reports.push(await withFiles(parseGoTest(events, errors), modules, files));
    }
    return reports;
  },
};

/** The events of `go test -json`, and its standard error. Each `file` is still a package's import path. */
export function parseGoTest(events: string, errors: string): TestReport {
  const report: TestReport = { tests: [], loadFailures: [], complete: true };
  const output = new Map<string, string>();
  const running = new Set<string>();
  const failing = new Set<string>();
  const listed = new Map<string, TestResult>();
  for (const { Action, Package, Test, Output, ImportPath, FailedBuild } of jsonLines(events, event)) {
    const key = ImportPath ?? (Test ? `${Package} ${Test}` : Package);
    if (Output && !FRAMING.test(Output)) output.set(key, (output.get(key) ?? '') + Output);
    const [, name] = LISTED.exec(Output) ?? [];
    if (name) listed.set(`${Package} ${name}`, { name, file: Package, status: 'listed' });
    // A benchmark has no closing event.
    if ((Action === 'run' || Action === 'start') && !Test?.startsWith('Benchmark')) running.add(key);
    const status = STATUS.get(Action as 'pass');
    if (!status) continue;
    running.delete(key);
    const message = status === 'failed' ? output.get(FailedBuild ?? key) : undefined;
    if (Test) report.tests.push({ name: Test.replaceAll('/', ' > '), file: Package, status, message });
    else if (status === 'failed' && !failing.has(Package))
      report.loadFailures.push({ file: Package, message: message ?? errors });
    if (status === 'failed') failing.add(Package);
  }
  // Before Go 1.24, a package that does not build gets a plain line in place of events.
  for (const [, file] of events.matchAll(/^FAIL\t(\S+) \[(?:build|setup) failed\]$/gm)) {
    report.loadFailures.push({ file, message: errors });
  }
  const complete = [...running].every((key) => listed.has(key.replace(/( [^/]*).*/, '$1')));
  for (const { file, name } of report.tests) listed.delete(`${file} ${name}`);
  return { ...report, tests: [...report.tests, ...listed.values()], complete };
}

/** Go names only packages, so each test is looked up in its package's folder. */
async function withFiles(report: TestReport, moduleList: string, files: ReportFiles): Promise<TestReport> {
  const modules = moduleList
    .split('\n', 1000)
    .map((line) => line.split('\t'))
    .sort(([a = ''], [b = '']) => b.length - a.length);
  const packageFolder = (importPath = '') => {
    const [path, dir] = modules.find(([path]) => `${importPath}/`.startsWith(`${path}/`)) ?? [];
    return path && dir ? files.relative(dir + importPath.slice(path.length)) : undefined;
  };
  for (const [importPath, tests] of Map.groupBy(report.tests, ({ file }) => file)) {
    const folder = packageFolder(importPath);
    const declared = new Map<string | undefined, string>();
    const withSubtests = new Set<string | undefined>();
    for (const path of folder === undefined ? [] : await files.checkout.list(folder)) {
      const source = path.endsWith('_test.go') ? await files.checkout.read(path) : undefined;
      for (const [, name] of source?.matchAll(/^func ([^\s(]+)\(/gm) ?? []) declared.set(name, path);
      if (source?.includes('.Run(')) withSubtests.add(path);
    }
    for (const test of tests) {
      test.file = declared.get(test.name.split(' > ')[0]) ?? folder;
      if (test.status === 'listed' && withSubtests.has(test.file)) test.mayHaveSubtests = true;
      // A test goes on after an error, so the first is the one that counts.
      test.line = linesNamed(test.message, test.file)[0];
    }
  }
  for (const failure of report.loadFailures) failure.file = packageFolder(failure.file);
  return report;
}
