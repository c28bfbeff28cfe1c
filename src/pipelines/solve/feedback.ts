import { joinPrompt } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { evidencePrompt } from '../prompts.ts';

/** Removes times, line numbers and addresses, which change while a failure stays the same. */
const normaliseFailure = (text = '') => text.replace(/\d+(\.\d+)? ?m?s\b|:\d+(:\d+)?|0x[\da-f]+/g, '');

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
    return 'The runtime flagged your change. Restore the tests and settings that the spec does not require you to alter, and explain any that it does in your summary. Then call finish again.';
  }
  if (evidence.verdict === 'passed' && plan.changesBehaviour !== false) {
    return 'The checks pass, but no test fails without your change, so nothing shows that it works. Add one that does, or say in your summary why there can be none. Then call finish again.';
  }
  return undefined;
}

/** What to send back to the coder after the latest evidence. Undefined if it is done, or has failed this way before. */
export function feedbackFor(evidence: Evidence, earlier: Evidence[], plan: Plan): string | undefined {
  const text = nextInstruction(evidence, plan);
  if (!text || earlier.some((seen) => failureSignature(seen) === failureSignature(evidence))) return undefined;
  return joinPrompt(evidencePrompt(evidence, { logs: true }), text);
}
