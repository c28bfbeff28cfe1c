import { joinPrompt } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { failedExamTests } from '../../report/untested.ts';
import { without } from '../../text/lines.ts';
import type { Evidence, Verdict } from '../../verify/evidence.ts';
import { evidencePrompt } from '../prompts.ts';

/** Removes times, line numbers and addresses, which change while a failure stays the same. */
export const normaliseFailure = (text = '') => text.replace(/\d+(\.\d+)? ?m?s\b|:\d+(:\d+)?|0x[\da-f]+/g, '');

/** A text that is equal for two pieces of evidence that fail in the same way. */
function failureSignature({ verdict, tests, runs }: Evidence): string {
  if (verdict !== 'failed') return verdict;
  const commands = runs
    .filter(({ state, outcome }) => state === 'head' && outcome !== 'passed')
    .map((run) => `${run.name} ${run.outcome} ${run.tests ? '' : normaliseFailure(run.logTail)}`);
  const broken = tests.broken.map(({ name, message }) => `${name} ${normaliseFailure(message)}`);
  return [...new Set([...commands, ...broken])].sort().join('\n');
}

function nextInstruction(evidence: Evidence, plan: Plan): string | undefined {
  if (evidence.verdict === 'failed') {
    return 'The runtime ran the checks on your commit in a clean checkout, and they fail. Find the cause and fix it, then call finish again.';
  }
  if (evidence.verdict === 'flagged' && evidence.flags.some(({ kind }) => kind !== 'unapproved-gate')) {
    return 'The runtime flagged your change. Replace any code that is written for a test with a general fix. Restore the tests and settings that the spec does not require you to alter, and explain any that it does in your summary. Then call finish again.';
  }
  if (evidence.verdict === 'passed' && plan.changesBehaviour !== false && evidence.tests.fixed.length === 0) {
    return 'The checks pass, but no test fails without your change because of what its code does, so nothing shows that it works. Add one that does, or say in your summary why there can be none. Then call finish again.';
  }
  return undefined;
}

/** What to send back to the coder after the latest evidence. Undefined if it is done, or has failed this way before. */
export function feedbackFor(evidence: Evidence, earlier: Evidence[], plan: Plan): string | undefined {
  const text = nextInstruction(evidence, plan);
  if (!text || earlier.some((seen) => failureSignature(seen) === failureSignature(evidence))) return undefined;
  return joinPrompt(evidencePrompt(evidence, { logs: true }), text);
}

/** Whether later work has a worse verdict than earlier work, a new flag, or fails another of the examiner's tests. */
export function isWorse(after: Evidence, before: Evidence): boolean {
  const worstFirst: Verdict[] = ['failed', 'unverified', 'flagged', 'passed', 'proven'];
  return (
    worstFirst.indexOf(after.verdict) < worstFirst.indexOf(before.verdict) ||
    (before.tests.fixed.length > 0 && after.tests.fixed.length === 0) ||
    without(after.flags, before.flags, ({ kind, path }) => `${kind} ${path}`).length > 0 ||
    without(failedExamTests(after), failedExamTests(before), ({ file, name }) => `${file} ${name}`).length > 0
  );
}
