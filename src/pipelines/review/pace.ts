import type { Progress } from '../../report/progress.ts';

/** Checks are slow if no command begins or ends for this long, or if they take the longer time in all. */
const LULL_MS = 3000;
const TOTAL_MS = 15_000;

/**
 * Watches a run's progress for the moment when its checks prove slow. Quick ones are worth waiting for, since a reviewer
 * that starts with their evidence never needs another turn to read it.
 */
export function watchPace(report: (progress: Progress) => void) {
  const { promise: provesSlow, resolve } = Promise.withResolvers<void>();
  setTimeout(resolve, TOTAL_MS).unref();
  let lull = setTimeout(resolve, LULL_MS).unref();
  return {
    provesSlow,
    report(progress: Progress) {
      if (progress.kind === 'started' || progress.kind === 'ran') {
        clearTimeout(lull);
        lull = setTimeout(resolve, LULL_MS).unref();
      }
      report(progress);
    },
  };
}
