import { isBroken } from '../../environment/runs.ts';
import type { Attempt } from '../states/result.ts';
import type { Findings } from './findings.ts';

export function judgeSetup(base: Attempt, head: Attempt): Partial<Findings> {
  const [onBase, onHead] = [base, head].map(({ setup }) => setup.find(isBroken));
  const blocked = [...new Set([...base.setup, ...head.setup].flatMap(({ hosts }) => hosts.blocked))];
  const hosts = blocked.length > 0 ? [`Set-up was not allowed to reach ${blocked.join(', ')}.`] : [];
  if (!onHead) {
    const nothingToCompare = onBase ? ['Set-up breaks on the base, so no result could be compared with it.'] : [];
    return { notVerified: [...nothingToCompare, ...head.setup.flatMap(({ caveat }) => caveat ?? []), ...hosts] };
  }
  const what = `Set-up (${onHead.run.command}) ${onHead.run.outcome === 'timed-out' ? 'times out' : 'breaks'}`;
  return onBase
    ? { gaps: [`${what} on both sides.`, ...hosts] }
    : { failures: [`${what} on head, and does not on the base.`, ...hosts] };
}
