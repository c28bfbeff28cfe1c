import { parseJUnit } from './junit.ts';
import type { TestReport, Toolchain } from './runner.ts';

export const bun: Toolchain = {
  runs: ({ program, args }) => program === 'bun' && args[0] === 'test',
  markers: ['bun.lock', 'bun.lockb', 'bunfig.toml'],
  probes: 'bun',
  prepend: (probes) => [{ variable: 'PATH', value: `${probes}/bin`, separator: ':' }],
  async read({ scratch, relative }) {
    const reports: TestReport[] = [];
    for (const run of await scratch.list('bun/results', 'folders')) {
      const [xml, cwd, status] = await Promise.all(
        ['report.xml', 'cwd', 'status'].map((name) => scratch.read(`${run}/${name}`)),
      );
      const report = xml ? parseJUnit(xml, (file) => relative(file, cwd?.trimEnd())) : { tests: [], loadFailures: [] };
      // Bun leaves a file that does not load out of its report.
      if (status && status.trim() !== '0' && !report.tests.some((test) => test.status === 'failed')) {
        report.loadFailures = [{ message: 'bun test failed outside any test.' }];
      }
      reports.push({ ...report, runner: 'bun', complete: Boolean(xml) || report.loadFailures.length > 0 });
    }
    return reports;
  },
};
