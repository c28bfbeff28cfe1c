import { z } from 'zod';
import { concurrencyGroup } from '../../github/branches.ts';
import { readPull } from '../../github/pulls.ts';
import { stopNotice } from '../../report/notices.ts';
import { isAboutPull, isQuick, type Job, type JobOf } from '../../store/job.ts';
import { count } from '../../text/strings.ts';
import { decline, statusOn, tell } from '../publish/replies.ts';
import { deleteRecord, getRecord, setRecord } from '../records.ts';
import { ignored, type JobContext, type RunOutcome } from '../services.ts';
import { isTriggerLabel } from './label.ts';
import { learnFrom } from './memory.ts';

/** Anyone who can close an issue or take its label off may stop the work on it: stopping spends and pushes nothing. */
export async function onWithdrawn(ctx: JobContext, job: JobOf<'withdrawn'>): Promise<RunOutcome> {
  const { lane, label, gone, pull, number, sender } = job;
  await noteWithdrawal(ctx, gone ? ctx.run.createdAt : job.writtenAt, label);
  if (label !== undefined) {
    const isBusy = (await ctx.runs.unfinished(lane)).length > 0 || (await getRecord(ctx, number, 'waiting'));
    if (!isBusy || !(await isTriggerLabel(ctx, label))) return ignored('no work rests on this label');
  }
  const what =
    label !== undefined
      ? 'removed the label'
      : pull
        ? `${pull.merged ? 'merged' : 'closed'} the pull request`
        : `${gone ?? 'closed'} the issue`;
  // A lane also holds the work on other pull requests, such as the one that a fix was just merged into.
  const isUnwanted = (other: Job) =>
    pull ? other.number === number || (pull.own && !isAboutPull(other)) : other.kind !== 'pull';
  const stopped = await stopWork(ctx, [lane], `${sender} ${what}.`, isUnwanted);
  if (pull && (await getRecord(ctx, number, 'work'))) {
    await setRecord(ctx, number, 'fate', { merged: pull.merged, at: ctx.run.createdAt });
  }
  const learned = pull?.merged ? await learnFrom(ctx, pull.head) : 0;
  if (learned > 0)
    return { ending: 'done', reason: `#${number} taught ${count(learned, 'entry', 'entries')}`, pull: number };
  return stopped ? { ending: 'done', reason: `the work on #${number} was stopped` } : ignored('nothing was under way');
}

export async function onCancel(ctx: JobContext, job: JobOf<'command'>): Promise<RunOutcome> {
  const { id } = job.repository;
  await noteWithdrawal(ctx, job.writtenAt);
  // A command on a pull request waits in the lane of its number until its branch is known.
  const lanes = [
    concurrencyGroup(id, job.number),
    ...(job.onPull ? [concurrencyGroup(id, await readPull(ctx.repo, job.number))] : []),
  ];
  if (!(await stopWork(ctx, lanes, `${job.sender} cancelled it.`))) {
    return decline(ctx, 'Nothing is under way here, so there was nothing to cancel.', 'nothing was under way');
  }
  if (job.onPull) await tell(ctx, job.number, 'The work on this pull request was stopped.');
  return { ending: 'done', reason: `the work on #${job.number} was stopped` };
}

async function noteWithdrawal(ctx: JobContext, at: string | undefined, label = ''): Promise<void> {
  const { number } = ctx.run.job;
  const known = (await getRecord(ctx, number, 'withdrawn')) ?? [];
  if (!at || known.some((old) => old.label === label && Date.parse(old.at) >= Date.parse(at))) return;
  await setRecord(ctx, number, 'withdrawn', [...known.filter((old) => old.label !== label), { label, at }]);
}

/** A delivery that was missed comes late, and can then follow the act that took its request back. */
export async function wasWithdrawn(ctx: JobContext): Promise<boolean> {
  const { job, journal } = ctx.run;
  const written = 'writtenAt' in job && !isQuick(job) && !job.repeated && job.writtenAt;
  if (!written) return false;
  const overtaken = ((await getRecord(ctx, job.number, 'withdrawn')) ?? []).some(
    ({ label, at }) =>
      Date.parse(written) < Date.parse(at) && (!label || (job.kind === 'label' && job.label === label)),
  );
  // One that has begun is stopped by its flag instead, and says so.
  return overtaken && !(await journal.result('assignment', z.unknown()));
}

/** Cancels what was asked for before this job was, parked work included. Tells whether there was any. */
function stopWork(ctx: JobContext, lanes: string[], reason: string, isUnwanted = (_: Job) => true): Promise<boolean> {
  const { run, runs } = ctx;
  const { number } = run.job;
  return run.journal.step('stopped', z.boolean(), async () => {
    const unfinished = (await Promise.all([...new Set(lanes)].map((lane) => runs.unfinished(lane)))).flat();
    const earlier = unfinished.filter(({ createdAt, job }) => createdAt <= run.createdAt && isUnwanted(job));
    for (const { id } of earlier) await runs.cancel(id, reason);
    const waiting = await getRecord(ctx, number, 'waiting');
    if (waiting && Date.parse(waiting.asOf) <= Date.parse(run.createdAt)) {
      const isGone = run.job.kind === 'withdrawn' && run.job.gone;
      if (!isGone) await statusOn(ctx, number).end(stopNotice({ ending: 'cancelled', reason, next: '' }, 'retry'));
      await deleteRecord(ctx, number, 'waiting');
    }
    return earlier.length > 0 || waiting !== undefined;
  });
}
