import { posix } from 'node:path';
import { simpleCommands } from '../../../../syntax/shell.ts';
import { toArgv } from '../../../commands.ts';
import { type FailureEffect, failureEffects } from './exit-status.ts';

/** One simple command of a script, with what it starts in. */
export interface StepCommand {
  /** As written, for a message. */
  label: string;
  /** Its program and arguments, without what merely launches it. */
  argv: string[];
  cwd: string;
  /** The variables that may steer it, its own among them. */
  env: Record<string, string>;
  effect: FailureEffect;
}

/** The weaker of two effects, which is what becomes of a failure that passes through both. */
export const throughBoth = (outer: FailureEffect, own: FailureEffect): FailureEffect =>
  outer === 'ignored' || own === 'fails' ? outer : own;

/** The commands of a script that `shell` runs from `caller`, each with its offset. */
export function commandsIn(
  script: string,
  shell: string,
  caller: Pick<StepCommand, 'cwd' | 'env' | 'effect'>,
): (StepCommand & { start: number })[] {
  const effectAt = failureEffects(script, shell);
  let { cwd, env } = caller;
  const left: string[] = [];
  return simpleCommands(script).flatMap((words) => {
    const texts = words.map(({ text }) => text);
    const label = words.map(({ raw }) => raw).join(' ');
    const assignments = texts.slice(texts[0] === 'export' ? 1 : 0);
    const end = assignments.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
    const own = Object.fromEntries(assignments.slice(0, end < 0 ? undefined : end).map((word) => word.split(/=(.*)/s)));
    if (end < 0) env = { ...env, ...own };
    if (texts[0] === 'pushd') left.push(cwd);
    if (texts[0] === 'popd') cwd = left.pop() ?? cwd;
    if (texts[0] === 'cd' || texts[0] === 'pushd') cwd = posix.join(cwd, texts[1] ?? '').replace(/^\.$|\/$/, '');
    if (end < 0) return [];
    const start = words[0]?.start ?? 0;
    const effect = throughBoth(caller.effect, effectAt(start));
    return { label, argv: toArgv(label), cwd, env: { ...env, ...own }, effect, start };
  });
}
