import type { TestResult } from '../shared/runner.ts';

/** What the output of GoogleTest programs says about their progress. Tests can print anything, so it never gives a pass. */
export interface GoogleTestProgress {
  /** How many tests the first program set out to run. */
  planned: number;
  /** The first test that began. */
  first: string | undefined;
  /** Whether each program that began also printed its summary. */
  finished: boolean;
  /** Whether the summary says that no test passed. */
  nonePassed: boolean;
  /** The test that was running when the output ended, as a failure. */
  interrupted: TestResult | undefined;
}

const MAX_LAST_WORDS = 1000;

/** Nothing if no GoogleTest program began. Tests are named as in the XML reports. */
export function readProgress(output: string): GoogleTestProgress | undefined {
  const banners = [...output.matchAll(/\[={10}\] Running (\d+) tests? from /g)];
  if (banners.length === 0) return undefined;
  const summaries = [...output.matchAll(/\[={10}\] \d+ tests? from \d+ test \w+ ran\./g)];
  const begun = [...output.matchAll(/\[ RUN {6}\] ([^\s.]+)\.(\S+)/g)].map((match) => ({
    name: `${match[1]} > ${match[2]}`,
    rest: match.index + match[0].length,
  }));
  const last = begun.at(-1);
  const lastWords = output.slice(last?.rest);
  const message = `The program stopped during this test.${lastWords.slice(0, MAX_LAST_WORDS)}`;
  const hasEnded = /\[ +(OK|FAILED|SKIPPED) +\] /.test(lastWords);
  return {
    planned: Number(banners[0]?.[1]),
    first: begun[0]?.name,
    finished: summaries.length >= banners.length,
    nonePassed: output.includes('[  PASSED  ] 0 tests.'),
    interrupted: last && !hasEnded ? { name: last.name, status: 'failed', message } : undefined,
  };
}
