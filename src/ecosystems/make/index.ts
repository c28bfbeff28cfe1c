import type { Ecosystem } from '../api.ts';
import { operands, optionValues } from '../shared/calls.ts';
import { detectMake } from './detect.ts';
import { changedScripts, MAKEFILES } from './makefile.ts';
import { makefileIn, recipes } from './recipes.ts';
import { toolchains } from './toolchains.ts';

/** A Makefile, whatever the language that it builds. */
export const ecosystem: Ecosystem = {
  id: 'make',
  toolchains,
  reads: () => /(^|\/)(GNUm|M|m)akefile$|\.sh$|(^|\/)(check|doctor)[\w-]*\.(py|[cm]?js)$/,
  roots: /^(GNUm|M|m)akefile$/,
  detect: detectMake,
  isFallback: true,
  commands: {
    taskRunners: /^make$/,
    taskFiles: { make: MAKEFILES },
    folder: ({ program, args }) => (program === 'make' ? optionValues(args, /^(-C|--directory)$/)[0] : undefined),
    recipes: (call, tree) =>
      call.program === 'make' ? recipes(makefileIn(tree, call.cwd), operands(call.args, /^-[Cfj]$/)) : undefined,
    withSubcommand: /^make$/,
    stopsAtRed: ({ program }) => (program === 'make' ? 'perhaps' : undefined),
  },
  tampering: { changedScripts },
};
