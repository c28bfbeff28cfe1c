import type { Ecosystem } from '../api.ts';
import { operands, optionValues } from '../shared/calls.ts';
import { changedTasks, filesByProgram, taskCommands } from '../shared/tasks.ts';
import { buildsIn } from './builds.ts';
import { detectMake } from './detect.ts';
import { just } from './justfile.ts';
import { changedScripts, MAKEFILES } from './makefile.ts';
import { makefileIn, recipes } from './recipes.ts';
import { task } from './taskfile.ts';
import { toolchains } from './toolchains.ts';

const RUNNERS = [just, task];

/** A Makefile, and the other task runners that serve any language. */
export const ecosystem: Ecosystem = {
  id: 'make',
  toolchains,
  reads: () =>
    /(^|\/)((GNUm|M|m)akefile|\.?[jJ]ustfile|[tT]askfile(\.dist)?\.ya?ml)$|\.sh$|(^|\/)(check|doctor)[\w-]*\.(py|[cm]?js)$/,
  roots: /^(GNUm|M|m)akefile$/,
  detect: detectMake,
  isFallback: true,
  commands: {
    taskRunners: /^(make|just|task)$/,
    taskFiles: { make: MAKEFILES, ...filesByProgram(RUNNERS) },
    folder: ({ program, args }) => (program === 'make' ? optionValues(args, /^(-C|--directory)$/)[0] : undefined),
    buildsIn,
    recipes: (call, tree) =>
      call.program === 'make'
        ? recipes(makefileIn(tree, call.cwd), operands(call.args, /^-[Cfj]$/))
        : taskCommands(RUNNERS, call, tree),
    lenientTasks:
      /^(\t[@+ ]*-(?!-)| +@?-(?![-\s]))(?!@? *(rm|mkdir) )|^(\.IGNORE|\.ONESHELL|MAKEFLAGS|ifn?(eq|def)|(SHELL|set +shell)\b(?!.*sh\b))|\b(ignore_error|status|platforms|if):/m,
    withSubcommand: /^make$/,
    stopsAtRed: ({ program }) => (program === 'make' ? 'perhaps' : undefined),
  },
  tampering: { changedScripts: (file, calls) => changedScripts(file, calls) ?? changedTasks(RUNNERS, file, calls) },
};
