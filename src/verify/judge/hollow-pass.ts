// A script such as `if [[ $(tool) ]]; then exit 1; fi` passes when it cannot do its work.
import { type ChangedFile, fileName } from '../../text/lines.ts';
import { type Absent, listAbsent } from '../output/absent.ts';
import type { Findings } from './findings.ts';
import type { CheckOutcome } from './outcome.ts';

/** What a check's output says that it could not find. */
export const absentIn = (outcome: CheckOutcome | undefined): Absent[] => listAbsent(outcome?.result.log);

/** Names a check that passes on head without something that it asks for. It is a gap if the change took a program away. */
export function judgeHollowPass(
  subject: string,
  base: CheckOutcome | undefined,
  head: CheckOutcome,
  files: ChangedFile[],
): Partial<Findings> {
  const absent = absentIn(head);
  const sentence = ({ kind, name }: Absent) => `${subject} passed without the ${kind} ${name}, which it asks for.`;
  const isLost = ({ kind, name }: Absent) =>
    kind === 'program' &&
    !absentIn(base).some((one) => one.name === name) &&
    files.some((file) => takesAway(file, name));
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
