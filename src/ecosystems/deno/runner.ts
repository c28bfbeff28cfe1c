import { stripVTControlCharacters } from 'node:util';
import { parseJUnit } from '../shared/junit.ts';
import { frontOfPath, type TestReport, type TestRunner } from '../shared/runner.ts';

/** Deno leaves out of its report a file that throws as it loads, has a type error or imports what is missing. */
const UNCAUGHT = /^(?<file>\S.*) \(uncaught error\)\n(?<message>error: .*)/gm;
const NOT_COMPILED =
  /^(?<message>(?:error: )?TS\d+ \[ERROR\].*|error: (?:Module not found|Import|Relative import|The module's source).*)\n(?:.*\n){0,12}? +at file:\/\/(?<file>.*?):\d+:\d+$/gm;

/** `deno test`, reached through a script that stands in for `deno` and asks for JUnit XML. */
export const deno: TestRunner = {
  name: 'deno',
  runs: ({ program, args }) => program === 'deno' && args[0] === 'test',
  markers: ['deno.json', 'deno.jsonc', 'deno.lock'],
  probes: `${import.meta.dirname}/probes`,
  prepend: frontOfPath,
  narrows: () => true,
  async read({ scratch, relative }) {
    const reports: TestReport[] = [];
    for (const run of await scratch.list('deno/results', 'folders')) {
      const [xml, cwd, output = ''] = await Promise.all(
        ['report.xml', 'cwd', 'output'].map((name) => scratch.read(`${run}/${name}`)),
      );
      reports.push(readRun(xml, output, (file) => relative(file, cwd?.trimEnd())));
    }
    return reports;
  },
};

/** The results of one run. The output can only add failures to them. */
export function readRun(
  xml: string | undefined,
  output: string,
  locate: (file: string) => string | undefined,
): TestReport {
  const plain = stripVTControlCharacters(output);
  const errors = [UNCAUGHT, NOT_COMPILED].flatMap((pattern) => [...plain.matchAll(pattern)]);
  const failures = errors.map(({ groups: { file = '', message = '' } = {} }) => ({ file: locate(file), message }));
  const loadFailures = [...new Map(failures.map((failure) => [failure.file, failure])).values()];
  // Each test's class is its file, and a suite is the file that was run, which may differ for a helper's tests.
  const named = xml
    ?.replace(/<testsuite name="([^"]*)"/g, '$& file="$1"')
    .replace(/(<testcase name="[^"]*") classname="[^"]*"/g, '$1');
  const { tests = [], complete = loadFailures.length > 0 } = named ? parseJUnit(named, locate) : {};
  return { tests, loadFailures, complete };
}
