import type { Ecosystem } from '../api.ts';
import { detectMake } from './detect.ts';
import { changedScripts, MAKEFILES } from './makefile.ts';

/** A Makefile, whatever the language that it builds. */
export const ecosystem: Ecosystem = {
  id: 'make',
  toolchains: { make: '--version' },
  reads: () => /(^|\/)(GNUm|M|m)akefile$|\.sh$/,
  roots: /^(GNUm|M|m)akefile$/,
  detect: detectMake,
  isFallback: true,
  commands: {
    taskRunners: /^make$/,
    taskFiles: { make: MAKEFILES },
    withSubcommand: /^make$/,
    stopsAtRed: ({ program }) => (program === 'make' ? 'perhaps' : undefined),
  },
  tampering: { changedScripts },
};
