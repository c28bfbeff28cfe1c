import { stripVTControlCharacters } from 'node:util';
import { parseJUnit } from '../shared/junit.ts';
import type { TestReport, TestRunner } from '../shared/runner.ts';
import { frontOfPath } from '../shared/runner.ts';

const LOAD_ERROR = /^(.+):\n\n# Unhandled error between tests\n-+\n([\s\S]{0,2000}?)\n-{9}/gm;

/** `bun test`, reached through a script that stands in for `bun` and asks for JUnit XML. */
export const bun: TestRunner = {
  name: 'bun',
  runs: ({ program, args }) => program === 'bun' && args[0] === 'test',
  markers: ['bun.lock', 'bun.lockb', 'bunfig.toml'],
  probes: `${import.meta.dirname}/bun-probes`,
  prepend: frontOfPath,
  narrows: () => true,
  async read({ scratch, relative }) {
    const reports: TestReport[] = [];
    for (const run of await scratch.list('bun/results', 'folders')) {
      const [xml, cwd, errors = ''] = await Promise.all(
        ['report.xml', 'cwd', 'errors'].map((name) => scratch.read(`${run}/${name}`)),
      );
      const locate = (file = '') => relative(file, cwd?.trimEnd());
      // Bun leaves a file that does not load out of its report.
      const unloaded = [...stripVTControlCharacters(errors).matchAll(LOAD_ERROR)];
      const loadFailures = unloaded.map(([, file, message = '']) => ({ file: locate(file), message }));
      const tests = xml ? parseJUnit(xml, locate).tests : [];
      reports.push({ tests, loadFailures, complete: Boolean(xml) || loadFailures.length > 0 });
    }
    return reports;
  },
};
