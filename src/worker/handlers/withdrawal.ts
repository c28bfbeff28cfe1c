import { z } from 'zod';
import { laneOf } from '../../github/branches.ts';
import { readPull } from '../../github/pulls.ts';
import { count } from '../../policy/text.ts';
import { stopNotice } from '../../report/status-comment.ts';
import { isAboutPull, isQuick, type Job, type JobOf } from '../../store/job.ts';
import { decline, statusOn, tell } from '../publish/replies.ts';
import { drop, keep, recall } from '../records.ts';
import { type Errand, ignored, type Outcome } from '../services.ts';
import { isTriggerLabel } from './label.ts';
import { learnFrom } from './memory.ts';

/** Anyone who can close an issue or take its label off may stop the work on it: stopping spends and pushes nothing. */
export async function onWithdrawn(errand: Errand, job: JobOf<'withdrawn'>): Promise<Outcome> {
  const { lane, label, gone, pull, number, sender } = job;
  await noteWithdrawal(errand, gone ? errand.run.createdAt : job.writtenAt, label);
  if (label !== undefined) {
    const isBusy = (await errand.runs.unfinished(lane)).length > 0 || (await recall(errand, number, 'waiting'));
    if (!isBusy || !(await isTriggerLabel(errand, label))) return ignored('no work rests on this label');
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
  const stopped = await stopWork(errand, [lane], `${sender} ${what}.`, isUnwanted);
  if (pull && (await recall(errand, number, 'work'))) {
    await keep(errand, number, 'fate', { merged: pull.merged, at: errand.run.createdAt });
  }
  const learned = pull?.merged ? await learnFrom(errand, pull.head) : 0;
  if (learned > 0)
    return { ending: 'done', reason: `#${number} taught ${count(learned, 'entry', 'entries')}`, pull: number };
  return stopped ? { ending: 'done', reason: `the work on #${number} was stopped` } : ignored('nothing was under way');
}

export async function onCancel(errand: Errand, job: JobOf<'command'>): Promise<Outcome> {
  const { id } = job.repository;
  await noteWithdrawal(errand, job.writtenAt);
  // A command on a pull request waits in the lane of its number until its branch is known.
  const lanes = [laneOf(id, job.number), ...(job.onPull ? [laneOf(id, await readPull(errand.repo, job.number))] : [])];
  if (!(await stopWork(errand, lanes, `${job.sender} cancelled it.`))) {
    return decline(errand, 'Nothing is under way here, so there was nothing to cancel.', 'nothing was under way');
  }
  if (job.onPull) await tell(errand, job.number, 'The work on this pull request was stopped.');
  return { ending: 'done', reason: `the work on #${job.number} was stopped` };
}

async function noteWithdrawal(errand: Errand, at: string | undefined, label = ''): Promise<void> {
  const { number } = errand.run.job;
  const known = (await recall(errand, number, 'withdrawn')) ?? [];
  if (!at || known.some((old) => old.label === label && Date.parse(old.at) >= Date.parse(at))) return;
  await keep(errand, number, 'withdrawn', [...known.filter((old) => old.label !== label), { label, at }]);
}

/** A delivery that was missed comes late, and can then follow the act that took its request back. */
export async function wasWithdrawn(errand: Errand): Promise<boolean> {
  const { job, journal } = errand.run;
  const written = 'writtenAt' in job && !isQuick(job) && !job.repeated && job.writtenAt;
  if (!written) return false;
  const overtaken = ((await recall(errand, job.number, 'withdrawn')) ?? []).some(
    ({ label, at }) =>
      Date.parse(written) < Date.parse(at) && (!label || (job.kind === 'label' && job.label === label)),
  );
  // One that has begun is stopped by its flag instead, and says so.
  return overtaken && !(await journal.result('assignment', z.unknown()));
}

/** Cancels what was asked for before this job was, parked work included. Tells whether there was any. */
function stopWork(errand: Errand, lanes: string[], reason: string, isUnwanted = (_: Job) => true): Promise<boolean> {
  const { run, runs } = errand;
  const { number } = run.job;
  return run.journal.step('stopped', z.boolean(), async () => {
    const unfinished = (await Promise.all([...new Set(lanes)].map((lane) => runs.unfinished(lane)))).flat();
    const earlier = unfinished.filter(({ createdAt, job }) => createdAt <= run.createdAt && isUnwanted(job));
    for (const { id } of earlier) await runs.cancel(id, reason);
    const waiting = await recall(errand, number, 'waiting');
    if (waiting && Date.parse(waiting.asOf) <= Date.parse(run.createdAt)) {
      const isGone = run.job.kind === 'withdrawn' && run.job.gone;
      if (!isGone) await statusOn(errand, number).end(stopNotice({ ending: 'cancelled', reason, next: '' }, 'retry'));
      await drop(errand, number, 'waiting');
    }
    return earlier.length > 0 || waiting !== undefined;
  });
}
