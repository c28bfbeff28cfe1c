// A script such as `if [[ $(tool) ]]; then exit 1; fi` passes when it cannot do its work.
import { type ChangedFile, fileName } from '../../text/lines.ts';
import type { Findings } from './findings.ts';
import type { CheckOutcome } from './outcome.ts';

const ABSENT = {
  program: /^\S+: (?:(?:line )?\d+: )?([^\s:]{1,100}): (?:command not found|(?<=\d: \S+ )not found)$/gm,
  revision:
    /^fatal: (?:ambiguous argument|bad revision|bad object|Not a valid (?:object|commit) name) '?([^\s']{1,100})/gm,
};

/** What a check's output says that it could not find, each as "the program buf" or the like. */
export function listAbsent(outcome: CheckOutcome | undefined): string[] {
  return Object.entries(ABSENT).flatMap(([kind, pattern]) =>
    [...(outcome?.result.log ?? '').matchAll(pattern)].map(([, name]) => `the ${kind} ${name}`),
  );
}

/** Names a check that passes on head without something that it asks for. It is a gap if the change took a program away. */
export function judgeHollowPass(
  subject: string,
  base: CheckOutcome | undefined,
  head: CheckOutcome,
  files: ChangedFile[],
): Partial<Findings> {
  const absent = listAbsent(head);
  const sentence = (what: string) => `${subject} passed without ${what}, which it asks for.`;
  const isLost = (what: string) =>
    what.startsWith('the program') &&
    !listAbsent(base).includes(what) &&
    files.some((file) => takesAway(file, what.replace(/.* /, '')));
  const lost = base && base.condition !== 'not-run' && absent.find(isLost);
  return lost
    ? { gaps: [`${sentence(lost)} The base does not lack it. Declare it as a dependency, or remove the call.`] }
    : { notVerified: absent.slice(0, 1).map(sentence) };
}

/** Whether a change removes a program's file or a mention of it. The base's run may simply not have got as far as calling it. */
function takesAway({ path, from = path, status, before, after }: ChangedFile, program: string): boolean {
  const isGone = fileName(from) === program && (status === 'deleted' || from !== path);
  return isGone || before.split(program).length > after.split(program).length;
}
