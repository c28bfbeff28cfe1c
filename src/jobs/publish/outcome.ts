import { isGreen } from '../../report/wording.ts';
import type { Evidence } from '../../verify/evidence.ts';

/** A run's reason, for the log and the dashboard: the verdict on `subject`, with its cause unless all is well. */
export function verdictReason(subject: string, { verdict, reasons }: Evidence, missing: string[] = []): string {
  if (!isGreen(verdict)) return `${subject} got the verdict ${verdict}. ${reasons[0] ?? ''}`.trim();
  return missing.length > 0 ? `${subject} is ${verdict}, and not ready. ${missing[0]}` : `${subject} is ${verdict}`;
}
