import type { Stop } from '../agent/halt.ts';
import type { Plan } from '../agent/roles/planner.ts';
import type { Evidence } from '../verify/evidence.ts';
import type { Reviewed } from './reviewing.ts';

/** Why the App's own pull request must be a draft. Empty if it is ready. */
export function whatIsMissing(work: { evidence: Evidence; plan: Plan; stop?: Stop; reviewed: Reviewed }): string[] {
  const { evidence, plan, stop, reviewed } = work;
  const fromVerdict = {
    proven: undefined,
    passed: plan.changesBehaviour === false ? undefined : 'The change alters behaviour, and no test fails without it.',
    flagged: 'A maintainer needs to look at the flags.',
    unverified: 'The checks could not judge the change.',
    failed: 'The checks fail.',
  }[evidence.verdict];
  return [
    ...(stop ? [`The work stopped early. ${stop.reason} ${stop.next}`] : []),
    ...(fromVerdict ? [fromVerdict] : []),
    ...whyUnreviewed(reviewed, stop),
  ];
}

/** `told` is a reason that the reader already has. */
export function whyUnreviewed(reviewed: Reviewed, told?: Stop): string[] {
  if (!('stop' in reviewed)) return [];
  const { reason, next } = reviewed.stop;
  return [`The change was not reviewed.${reason === told?.reason ? '' : ` ${reason} ${next}`}`];
}
