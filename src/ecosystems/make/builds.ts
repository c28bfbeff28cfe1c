import { operands } from '../shared/calls.ts';
import type { Invocation } from '../shared/runner.ts';

/** Where make, Meson or a configure script builds. make rebuilds nothing for another value of a variable. */
export function buildsIn({ program, args }: Invocation): { folder: string; settings: string[] } | undefined {
  if (program === 'make') return { folder: '', settings: variablesOfBuild(args) };
  if (program === 'meson' && args[0] === 'setup') return { folder: operands(args, /^-D$/)[1] ?? '', settings: args };
  const isScript = [program, args[0] ?? ''].some((word) => /(^|\/)configure(\.py)?$/.test(word));
  return isScript ? { folder: '', settings: args } : undefined;
}

/** The variables among make's arguments that decide what is compiled. With a target of its own, most are those of a task. */
function variablesOfBuild(args: string[]): string[] {
  const isTask = operands(args, /^-[Cfj]$/).some((arg) => !arg.includes('=') && !/^(all|build)$/.test(arg));
  return args.filter((arg) => (isTask ? /^(CC|CXX|(C|CXX|CPP|LD)FLAGS)=/ : /^(?!V=|VERBOSE=)[A-Z]\w*=/).test(arg));
}
