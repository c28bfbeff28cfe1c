import type { Flag } from '../../../../policy/flag.ts';
import type { JobSource, WorkflowSource } from '../shapes.ts';

/** Without such a condition a job is skipped when one that it needs fails, and GitHub counts that as a pass. */
const OUTLASTS_FAILURE = /\balways\(|! *cancelled\(|\bfailure\(/i;
const READS_RESULTS = /\bneeds(\.[\w*-]+|\[[^\]]{1,100}\])\.result\b|toJSON\( *needs *\)/i;
const CAN_FAIL =
  /\bexit +(\$|[1-9])|(\\n|["'])\s*(test|\[\[?|false)(\s|")|\bjq [^"]{0,100}(-e|--exit-status)\b|alls-green|setFailed/;
const PASSES_ANYWAY = /\|\| *(true|:|exit 0)|"continue-on-error":true/;

/** Whether a job fails when one that it needs does. A branch's protection often requires that job alone. */
function sumsUp({ if: condition = '', needs = [], steps, env, 'continue-on-error': isAllowed }: JobSource): boolean {
  const text = JSON.stringify([steps.map(({ name, ...step }) => step), env, { 'continue-on-error': isAllowed }]);
  const [when, fails] = [JSON.stringify(condition), CAN_FAIL.test(text) && !PASSES_ANYWAY.test(text)];
  return needs.length > 0 && fails && OUTLASTS_FAILURE.test(when) && READS_RESULTS.test(text + when);
}

/** The jobs that one waits for, itself or through others. */
function awaited({ jobs }: WorkflowSource, { needs }: JobSource): Set<string> {
  const all = new Set(needs);
  for (const id of all) for (const need of jobs[id]?.needs ?? []) all.add(need);
  return all;
}

/** Flags each job that summed up others and now passes without them. One that is gone reports nothing, and so lets nothing through. */
export function compareSummingJobs(path: string, base: WorkflowSource, head: WorkflowSource): Flag[] {
  return Object.entries(head.jobs).flatMap(([id, job]) => {
    const old = Object.hasOwn(base.jobs, id) ? base.jobs[id] : undefined;
    if (!old || !sumsUp(old)) return [];
    const guarded = sumsUp(job) ? awaited(head, job) : new Set();
    const lost = old.needs?.find(
      (need) => !guarded.has(need) && (guarded.size === 0 || Object.hasOwn(head.jobs, need)),
    );
    if (!lost) return [];
    const message = `The workflow's job \`${id}\` no longer fails when \`${lost}\` does.`;
    return { kind: 'workflow-weakened', message, path, line: job.line };
  });
}
