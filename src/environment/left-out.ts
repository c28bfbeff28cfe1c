import { formatOrigin } from '../text/origin.ts';
import { oneLine } from '../text/strings.ts';
import type { Omission } from './parts.ts';

const MAX_NAMES = 6;

/** A sentence for each reason why checks were not run. An omission without a name is a whole sentence already. */
export function describeLeftOut(leftOut: Omission[]): string[] {
  const checks = leftOut.filter(({ isCheck }) => isCheck);
  return [...Map.groupBy(checks, ({ reason }) => reason)].map(([reason, alike]) => {
    if (!alike[0]?.name) return reason;
    const all = alike.map(({ name, from }) => `"${oneLine(name, 80)}"${from ? ` (${formatOrigin(from)})` : ''}`);
    const names = [...new Set(all)];
    const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '';
    return `Not run, since ${names.length > 1 ? 'each' : 'it'} ${reason}: ${names.slice(0, MAX_NAMES).join(', ')}${more}.`;
  });
}
