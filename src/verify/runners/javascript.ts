import { readEvents } from './events.ts';
import { readNodeTap } from './node-tap.ts';
import type { TestRunner } from './runner.ts';

/** vitest, jest, mocha, node:test, ava and tap, each met by a preloaded script in whichever process it starts. */
export const javascript: TestRunner = {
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
