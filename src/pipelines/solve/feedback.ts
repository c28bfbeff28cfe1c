import { joinPrompt } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { evidencePrompt } from '../prompts.ts';

/** Numbers are left out, since times and line numbers change while the failure stays the same. */
const gist = (text = '') => text.replace(/\d+(\.\d+)? ?m?s\b|:\d+(:\d+)?|0x[\da-f]+/g, '');

/** Equal for two pieces of evidence that fall short in the same way. */
function shortfall({ verdict, tests, runs }: Evidence): string {
  if (verdict !== 'failed') return verdict;
  const commands = runs
    .filter(({ state, outcome }) => state === 'head' && outcome !== 'passed')
    .map((run) => `${run.name} ${run.outcome} ${run.tests ? '' : gist(run.logTail)}`);
  const broken = tests.broken.map(({ name, message }) => `${name} ${gist(message)}`);
  return [...new Set([...commands, ...broken])].sort().join('\n');
}

function complaint(evidence: Evidence, plan: Plan): string | undefined {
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

/** What to send back to the coder after the latest evidence; nothing if it is done, or is going round in circles. */
export function feedbackFor(evidence: Evidence, earlier: Evidence[], plan: Plan): string | undefined {
  const text = complaint(evidence, plan);
  if (!text || earlier.some((seen) => shortfall(seen) === shortfall(evidence))) return undefined;
  return joinPrompt(evidencePrompt(evidence, { logs: true }), text);
}
