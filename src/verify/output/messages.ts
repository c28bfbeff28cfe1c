import { oneLine } from '../../text/strings.ts';
import { plainOutput } from './plain.ts';

/** A frame of a stack trace, or a runner's own line about a test. */
const NOT_THE_CAUSE = /^(?:at |File "|Traceback |=== |--- FAIL|note: |stack backtrace|thread '.*' .*panicked at \S+:$)/;
/** A runner that prints a trace before the error marks the error's lines with an `E`. */
const MARKED_CAUSE = /^E {3}(.*)/;
const ASSERTION =
  /assert|(?<!un)expect|\b(?:want(?:ed)?|got(?! an unexpected| multiple)|should|not equal|mismatch|snapshot)\b|[!=]=/i;

/** What a failure's message says went wrong, without the places in which two tests would differ. */
export function failureCause(message = ''): string {
  const lines = plainOutput(message).split('\n');
  const marked = lines.flatMap((line) => MARKED_CAUSE.exec(line)?.[1] ?? []);
  return (marked.length > 0 ? marked : lines)
    .map((line) => line.trim())
    .filter((line) => line && !NOT_THE_CAUSE.test(line))
    .slice(0, 3)
    .map((line) => line.replace(/[\w./-]+\.[a-z]\w*:\d+(?::\d+)?:? ?| at 0x[\da-f]+/g, ''))
    .join('\n');
}

/** The same, to quote in a sentence. */
export const quoteFailure = (message: string): string => `"${oneLine(failureCause(message), 200)}"`;

/** Whether a test failed for a wrong value, rather than for an error on its way there. */
export const isAssertion = (message: string | undefined): boolean => ASSERTION.test(failureCause(message));
