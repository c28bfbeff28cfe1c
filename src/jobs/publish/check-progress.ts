import { readOwnChecks, showCheckProgress } from '../../github/checks.ts';
import { type CheckProgress, progressOutput } from '../../report/check-run.ts';
import type { Progress } from '../../report/progress.ts';
import type { ContextWith } from '../context.ts';

/** GitHub allows all of an installation's runs only 500 writes an hour, so each pause is twice the last, up to a limit. */
const FIRST_PAUSE_MS = 5000;
const MAX_PAUSE_MS = 3 * 60_000;

/**
 * Shows the progress of `work` in this run's check run, for as long as that is in progress. No write is under way once
 * this returns, so none can land on the result.
 */
export async function withCheckProgress<T>(
  { run, repo }: ContextWith<'run' | 'repo'>,
  commit: string,
  work: (report: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  const view: CheckProgress = { phase: 'verifying', finished: [] };
  let pauseMs = FIRST_PAUSE_MS;
  let timer: NodeJS.Timeout | undefined;
  let writing: Promise<void> = Promise.resolve();
  let isOver = false;

  const write = async () => {
    const own = (await readOwnChecks(repo, commit)).find(({ runId }) => runId === run.id);
    if (own?.conclusion === null && !isOver) await showCheckProgress(repo, own.id, progressOutput(view));
  };
  const report = (progress: Progress) => {
    if (progress.kind === 'phase') view.phase = progress.phase;
    else if (progress.kind === 'started' || progress.kind === 'running') view.running = progress;
    else if (progress.kind === 'ran') view.finished.push(progress.run);
    else return;
    if (progress.kind === 'ran' && progress.run.command === view.running?.command) view.running = undefined;
    if (isOver) return;
    timer ??= setTimeout(() => {
      timer = undefined;
      pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS);
      writing = writing.then(write).catch((error) => run.log.warn({ err: error }, 'Progress could not be shown.'));
    }, pauseMs);
  };

  try {
    return await work(report);
  } finally {
    isOver = true;
    clearTimeout(timer);
    await writing;
  }
}
