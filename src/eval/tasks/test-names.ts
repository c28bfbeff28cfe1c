import type { TestResult } from '../../ecosystems/shared/runner.ts';

type Named = Pick<TestResult, 'name' | 'file'>;

/** The tests of one run by id. Names repeat in real suites, so an id has passed only if all of its tests have. */
export type TestResultsById = Map<string, Named & { passed: boolean; message?: string | undefined }>;

/** Splits a test's name into its suites and its own name. A separator inside brackets belongs to a parameter. */
const splitName = (name: string) => name.split(/(?<!\[.*) > /s);

/** A test's id in pytest's form, which most of SWE-bench uses: `file::suite::test`. */
const testId = ({ file, name }: Named) => [...(file ? [file] : []), ...splitName(name)].join('::');

export function indexResults(tests: TestResult[]): TestResultsById {
  const results: TestResultsById = new Map();
  for (const { name, file, status, message } of tests) {
    const id = testId({ name, file });
    if (results.get(id)?.passed !== false) results.set(id, { name, file, message, passed: status === 'passed' });
  }
  return results;
}

export const passes = (results: TestResultsById, id: string) => results.get(id)?.passed === true;

/** How SWE-bench's log parsers may have written a test's name. */
function spellings(test: Named): string[] {
  const parts = splitName(test.name);
  const module = (test.file ?? '').replace(/(\/__init__)?\.py$/, '').split('/');
  // unittest counts a module's name from whichever folder it was started in.
  const unittest = module.map((_, from) => [...module.slice(from), ...parts.slice(0, -1)].join('.'));
  const own = parts.at(-1) ?? '';
  return [
    // A pytest id is cut at the first space in its parameters.
    testId(test).replace(/(\[\S*)\s.*/s, '$1'),
    parts.join('/'),
    parts.join(' '),
    own,
    ...unittest.flatMap((suite) => [`${own} (${suite})`, `${own} (${suite}.${own})`]),
  ];
}

/** Gives the ids of the tests that a task means by a name: none if no such test ran. */
export function testFinder(results: TestResultsById): (name: string) => string[] {
  const spelled = [...results].flatMap(([id, test]) => [...new Set(spellings(test))].map((name) => ({ id, name })));
  const byName = Map.groupBy(spelled, ({ name }) => name);
  return (name) => (results.has(name) ? [name] : (byName.get(name)?.map(({ id }) => id) ?? []));
}
