import { Parser, type Result } from 'tap-parser';
import { BadReport } from './report-files.ts';
import type { TestReport, TestResult } from './runner.ts';

/** A TAP stream, or the subtests of one of its points. */
export interface Level {
  /** `heading` is the last comment above the point. */
  points: { result: Result; inner?: Level; heading?: string }[];
  planned?: number;
  bailed?: boolean;
  /** Whether its plan is `1..0 # SKIP`. */
  skipsAll?: boolean;
}

const MAX_LINE = 1000;
const MAX_INDENT = 100;
const MAX_DIAGNOSTIC_LINES = 200;
const VERSION = /^TAP version 1[234]\r?$/gm;
/** tape opens with a comment, since it names each test in one. Other producers comment only on failures, or not at all. */
const HAS_HEADINGS = /^TAP version 13\r?\n# (?!Subtest)/m;

const numberedPoints = (text: string) => text.match(/^(not )?ok \d+\b/gm)?.length ?? 0;

/** Whether a text has a version line, or a plan that agrees with the numbered points. A stray `ok` in a log is neither. */
export function isTap(text: string): boolean {
  const points = numberedPoints(text);
  return text.search(VERSION) !== -1 || (points > 0 && new RegExp(`^1\\.\\.${points}\\r?$`, 'm').test(text));
}

/** Reads any TAP, of one stream or of several in a row, as from a loop over test files. */
export function parseTap(text: string): TestReport {
  const starts = [...text.matchAll(VERSION)].map(({ index }) => index).slice(1);
  const streams = [0, ...starts].map((start, at) => parseStream(text.slice(start, starts[at])));
  return {
    tests: streams.flatMap(({ tests }) => tests),
    loadFailures: [],
    complete: streams.every(({ complete }) => complete),
  };
}

/** Each point without subtests is a test. */
function parseStream(text: string): Pick<TestReport, 'tests' | 'complete'> {
  const top = readLevels(text);
  const hasHeadings = HAS_HEADINGS.test(text);
  const collectTests = ({ points }: Level, path: string[]): TestResult[] =>
    points.flatMap(({ result, inner, heading }) => {
      const own = pointName(result);
      const names = hasHeadings && heading && heading !== own ? [...path, heading, own] : [...path, own];
      const tests = inner ? collectTests(inner, names) : [];
      const explained = tests.length > 0 && (result.ok || tests.some(({ status }) => status === 'failed'));
      if (explained) return isSkipped(result) ? tests.map(withoutPass) : tests;
      const test = { name: names.join(' > '), ...pointsOutcome([result]) };
      return [...tests, inner?.skipsAll ? withoutPass(test) : test];
    });
  // The parser passes over the points that follow a closing plan.
  return { tests: collectTests(top, []), complete: isWhole(top) && numberedPoints(text) <= top.points.length };
}

const withoutPass = (test: TestResult): TestResult =>
  test.status === 'passed' ? { ...test, status: 'skipped' } : test;

/** Whether a level has as many points as it planned, and did not bail out. */
export const isWhole = ({ planned, points, bailed }: Level) => planned === points.length && !bailed;
export const isSkipped = ({ skip, todo }: Result) => Boolean(skip || todo);
/** A point's name without its duration, which differs from run to run. */
export const pointName = ({ name, id }: Result) => name.replace(/ (# time=\S+|in \d+m?s(ec)?)$/, '') || `test ${id}`;

/** The result of a test that is made of these points. The first failure gives the message. */
export function pointsOutcome(results: Result[]): Pick<TestResult, 'status' | 'message'> {
  const failure = results.find((result) => !result.ok && !isSkipped(result));
  if (!failure) return { status: results.every(isSkipped) ? 'skipped' : 'passed' };
  const details = ['message', 'error', 'diff'].map((key) => failure.diag?.[key]);
  return {
    status: 'failed',
    message: [failure.name, ...details.filter((text) => typeof text === 'string')].join('\n'),
  };
}

/** Parses a stream into its levels, leaving out what would be too costly to read. */
export function readLevels(text: string): Level {
  const parser = new Parser();
  const top = follow(parser);
  let sincePoint = 0;
  try {
    // The parser's cost grows faster than its input with long lines, deep nesting and long YAML blocks.
    for (const whole of text.split('\n')) {
      const line = shortened(whole).replace(/\r$/, '');
      const content = line.trimStart();
      sincePoint = /^((not )?ok\b|1\.\.|# Subtest|Bail out|\.\.\.$|\}$)/.test(content) ? 0 : sincePoint + 1;
      if (line.length - content.length <= MAX_INDENT && sincePoint <= MAX_DIAGNOSTIC_LINES) parser.write(`${line}\n`);
    }
    parser.end();
  } catch {
    throw new BadReport('The test report is not readable TAP.');
  }
  return top;
}

/** A directive comes last on its line, and must outlive the cut. */
function shortened(line: string): string {
  if (line.length <= MAX_LINE) return line;
  return line.slice(0, MAX_LINE) + (/\s#\s{0,9}(skip|todo)/i.exec(line.slice(MAX_LINE - 20))?.[0] ?? '');
}

function follow(parser: Parser): Level {
  const level: Level = { points: [] };
  let inner: Level | undefined;
  let heading: string | undefined;
  parser.on('comment', (comment: string) => {
    heading = comment.slice(1).trim();
  });
  parser.on('child', (child: Parser) => {
    inner = follow(child);
  });
  parser.on('assert', (result: Result) => {
    level.points.push({ result, inner, heading });
    inner = undefined;
  });
  parser.on('plan', ({ start, end, comment }) => {
    // The parser makes this plan up for a stream that ends without one.
    if (comment !== 'no tests found') level.planned = end - start + 1;
    if (end === 0 && /^skip/i.test(comment ?? '')) level.skipsAll = true;
  });
  parser.on('bailout', () => {
    level.bailed = true;
  });
  return level;
}
