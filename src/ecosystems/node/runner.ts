import { readEvents } from '../shared/events.ts';
import type { TestRunner } from '../shared/runner.ts';
import { readNodeTap } from './node-tap.ts';

/** vitest, jest, mocha, node:test, ava and tap, each reached through a preloaded script in whichever process it starts. */
export const javascript: TestRunner = {
  name: 'node',
  runs({ program, args }) {
    if (/^(node|tsx|ts-node)$/.test(program)) return args.includes('--test');
    if (program === 'react-scripts') return args[0] === 'test';
    if (program === 'vitest') return !/^(bench|list|init|typecheck)$/.test(args[0] ?? '');
    return /^(jest|_?mocha|ts-mocha|ava|tap)$/.test(program);
  },
  probes: `${import.meta.dirname}/probes`,
  prepend: (probes) => [
    { variable: 'NODE_OPTIONS', value: `--require ${JSON.stringify(`${probes}/preload.cjs`)}`, separator: ' ' },
  ],
  // Istanbul runs the runner inside its own process, where no probe finds it.
  narrows: (_, launchers) => !launchers.some(({ program }) => program === 'istanbul'),
  isolates: ({ program, args }) => !program.includes('mocha') && !args.some((arg) => /isolat/.test(arg)),
  namesFiles: /\.[cm]?[jt]sx?$/,
  read: async (files) => [...(await readEvents(files, 'node/results')), ...(await readNodeTap(files))],
};
