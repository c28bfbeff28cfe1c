import { readEvents } from './events.ts';
import type { ReportFiles } from './report-files.ts';
import type { TestReport, Toolchain } from './runner.ts';
import { parseNodeTap } from './tap.ts';

/** vitest, jest, mocha, node:test, ava and tap, each met by a preloaded script in whichever process it starts. */
export const javascript: Toolchain = {
  runs({ program, args }) {
    if (/^(node|tsx|ts-node)$/.test(program)) return args.includes('--test');
    if (program === 'react-scripts') return args[0] === 'test';
    if (program === 'vitest') return !/^(bench|list|init|typecheck)$/.test(args[0] ?? '');
    return /^(jest|_?mocha|ts-mocha|ava|tap)$/.test(program);
  },
  probes: 'node',
  prepend: (probes) => [
    { variable: 'NODE_OPTIONS', value: `--require ${JSON.stringify(`${probes}/preload.cjs`)}`, separator: ' ' },
  ],
  // A bare word may be a filter of the script's own, which more files would widen.
  narrows: ({ program, args }) =>
    /^(jest|vitest)$/.test(program) && args.every((arg) => /^(run$|-(?!-$|-shard|-testPath|-changed|-only))/.test(arg)),
  read: async (files) => [...(await readEvents(files, 'node/results')), ...(await readNodeTap(files))],
};

async function readNodeTap({ scratch, relative }: ReportFiles): Promise<TestReport[]> {
  const reports: TestReport[] = [];
  for (const path of (await scratch.list('node/results')).filter((name) => name.endsWith('.tap'))) {
    const cwd = await scratch.read(`${path}.cwd`);
    reports.push(parseNodeTap((await scratch.read(path)) ?? '', (file) => relative(file, cwd)));
  }
  return reports;
}
