import { posix } from 'node:path';
import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import { BadReport } from '../shared/report-files.ts';
import type { TestReport, TestResult } from '../shared/runner.ts';
import { readProgress } from './googletest.ts';

const listing = z.object({
  tests: z.array(
    z.object({
      name: z.string(),
      command: z.array(z.string()).default([]),
      properties: z.array(z.object({ name: z.string(), value: z.unknown() })).default([]),
    }),
  ),
});

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"' };
/** CTest spells out the escape character of a colour code. */
const COLOUR = /\[NON-XML-CHAR-0x1B\]\[[\d;]*m/g;
const text = z
  .string()
  .transform((xml) => xml.replace(/&(lt|gt|amp|quot);/g, (_, name) => ENTITIES[name] ?? '').replace(COLOUR, ''));
const reason = z.object({ message: text.default('') }).optional();
const testCase = z.object({
  name: text,
  status: z.string(),
  failure: reason,
  skipped: reason,
  'system-out': text.default(''),
});
const junit = z.object({ testsuite: z.object({ testcase: z.array(testCase).default([]) }) });

// The shared reader of JUnit XML keeps neither a test's output nor the reason why it did not run.
const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  processEntities: false,
  isArray: (name) => name === 'testcase',
});

const TRUNCATED = /test output was removed since it exceeds the threshold/;
const MAX_OUTPUT = 1500;

/** What one run of CTest left behind. */
export interface CTestRun {
  /** What `--show-only=json-v1` printed. */
  listing: string;
  /** What `--output-junit` wrote; nothing if CTest did not reach its end. */
  junit: string | undefined;
  /** The reports of the GoogleTest programs that it ran. */
  googleTest: TestReport[];
  /** Whether it was kept to some files, which may leave a GoogleTest program with no test. */
  isNarrowed?: boolean;
}

/** Finds the source file of a test program, given the names that it goes by. */
type FindProgram = (...names: string[]) => string | undefined;

/** A result for each CTest test, or for each test inside it if it is a GoogleTest program. */
export function parseCTest(run: CTestRun, findProgram: FindProgram): TestReport {
  const listed = new Map(parseListing(run.listing).map((test) => [test.name, test]));
  if (run.junit === undefined) return { tests: [], loadFailures: [], complete: listed.size === 0 };
  const unclaimed = new Set(run.googleTest);
  const byFirstTest = Map.groupBy(run.googleTest, ({ tests }) => tests.find(({ name }) => !isDisabled(name))?.name);
  const claim = (first: string) => {
    const report = byFirstTest.get(first)?.shift();
    if (report) unclaimed.delete(report);
    return report;
  };

  const reports = parseCases(run.junit).map((test): TestReport => {
    const { name, skipped, failure, 'system-out': output } = test;
    const { command: [program = ''] = [], properties = [] } = listed.get(name) ?? {};
    const file = findProgram(posix.basename(program), name.replace(/_NOT_BUILT$/, ''));
    if (skipped?.message === 'Unable to find executable') {
      return { ...whole([]), loadFailures: [{ file, message: `The program of the test "${name}" was not built.` }] };
    }
    const message = `${output.slice(-MAX_OUTPUT)}\n${failure?.message || skipped?.message || ''}`;
    const own: TestResult = { name, file, status: toStatus(test), message };
    if (run.isNarrowed && own.status === 'passed' && readProgress(output)?.planned === 0) return whole([]);
    const report = withGoogleTest(own, output, claim);
    if (!properties.some((property) => property.name === 'WILL_FAIL' && property.value === true)) return report;
    // An expected failure shows nothing that works.
    return whole([{ ...own, status: own.status === 'failed' ? 'failed' : 'skipped' }]);
  });
  reports.push(...unclaimed);
  return {
    tests: reports.flatMap(({ tests }) => tests),
    loadFailures: reports.flatMap(({ loadFailures }) => loadFailures),
    complete: reports.every(({ complete }) => complete),
  };
}

const whole = (tests: TestResult[]): TestReport => ({ tests, loadFailures: [], complete: true });
const isDisabled = (name: string) => /(^|[ /])DISABLED_/.test(name);

/** CTest calls a test "notrun" both when it skips itself and when it cannot be started, which is a failure. */
function toStatus({ status, skipped }: z.infer<typeof testCase>): TestResult['status'] {
  if (status === 'run') return 'passed';
  return status === 'disabled' || skipped?.message.startsWith('SKIP_') ? 'skipped' : 'failed';
}

/** The results inside a CTest test, if it ran GoogleTest. `claim` takes the report that starts with a test. */
function withGoogleTest(own: TestResult, output: string, claim: (first: string) => TestReport | undefined): TestReport {
  const progress = readProgress(output);
  if (!progress) return whole([own]);
  const { planned, first, finished, nonePassed, interrupted } = progress;
  const isRed = own.status === 'failed';
  const isTruncated = TRUNCATED.test(output);
  const report = first && (finished || isTruncated) ? claim(first) : undefined;
  if (report) {
    // A program can fail after its last test, as when a sanitizer finds a leak.
    const isExplained = !isRed || report.tests.some(({ status }) => status === 'failed');
    return isExplained ? report : { ...report, tests: [...report.tests, own] };
  }
  if (!finished) {
    // A program that crashes in its only test has left none out.
    return {
      ...whole(interrupted && !isTruncated ? [interrupted] : []),
      complete: planned === 1 && isRed && !!interrupted,
    };
  }
  // The project sends GoogleTest's report elsewhere, or no test ran.
  const result = planned === 1 && first ? { ...own, name: first, file: undefined } : own;
  return whole([{ ...result, status: nonePassed && !isRed ? 'skipped' : own.status }]);
}

/** Empty if CTest could not list its tests, as when nothing was configured. */
function parseListing(json: string): z.infer<typeof listing>['tests'] {
  try {
    return listing.parse(JSON.parse(json.slice(json.indexOf('{')))).tests;
  } catch {
    return [];
  }
}

function parseCases(xml: string): z.infer<typeof testCase>[] {
  try {
    return junit.parse(parser.parse(xml, true)).testsuite.testcase;
  } catch {
    throw new BadReport("CTest's report cannot be read; it may have been cut short.");
  }
}
