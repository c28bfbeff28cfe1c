import { z } from 'zod';
import { originOf } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { type CheckResult, undecided } from '../../report/check-run.ts';
import type { JobOf } from '../../store/job.ts';
import { endCheck, hasVerdict } from '../publish/check.ts';
import { showStaleness } from '../publish/staleness.ts';
import { drop, keep, recall } from '../records.ts';
import { reviewJob, type Scrutiny } from '../review-job.ts';
import { type Errand, ignored, type Outcome } from '../services.ts';
import { fetchSource, type Source } from '../source.ts';
import { Superseded } from '../stopping/supersede.ts';
import { failCheck, noticeOf, notify, troubleOf } from '../stopping/trouble.ts';
import { treatmentOf } from '../treatment.ts';

const ASK = 'Someone with write access can comment `/agent review` to have this commit checked and reviewed.';

const SUPERSEDED: CheckResult = {
  conclusion: 'cancelled',
  title: 'A later push replaced this commit',
  summary: 'The new head gets a check run of its own.',
};

const CLOSED: CheckResult = {
  conclusion: 'cancelled',
  title: 'The pull request was closed first',
  summary: 'Reopen it to have it checked.',
};

const HAS_VERDICT = ignored('this commit has a check run that stands, or is getting one');

/** A pull request was opened, reopened, pushed to, made ready or given another base. */
export async function onPull(errand: Errand, job: JobOf<'pull'>, pull: Pull): Promise<Outcome> {
  if (job.retargeted && pull.head === job.head) await forgetOldBase(errand, pull);
  if (pull.head !== job.head || !pull.open) return skip(errand, job.head, pull.open ? SUPERSEDED : CLOSED);
  // It may have been reopened.
  await drop(errand, pull.number, 'fate');
  await showStaleness(errand, pull);
  const reviewed = await errand.run.journal.step('reviewed', z.boolean(), () => isReviewed(errand, pull));
  return reviewed
    ? ignored('this commit has been reviewed')
    : assess(errand, pull, (source) => treat(errand, source, pull));
}

/** What a writer's command asks for holds whoever the author is. */
export function onReviewCommand(errand: Errand, pull: Pull, scrutiny: Scrutiny): Promise<Outcome> {
  return assess(errand, pull, (source) => reviewJob(errand, source, pull, scrutiny));
}

/** Against another base the same commit is another change: it counts as unreviewed, and has no flags to accept. */
async function forgetOldBase(errand: Errand, { number }: Pull): Promise<void> {
  const review = await recall(errand, number, 'review');
  if (review) await keep(errand, number, 'review', { ...review, commit: undefined });
  await drop(errand, number, 'assessment');
}

async function isReviewed(errand: Errand, { number, head }: Pull): Promise<boolean> {
  const [review, shown] = await Promise.all([recall(errand, number, 'review'), recall(errand, number, 'assessment')]);
  return review?.commit === head && !review.stop && shown?.evidence.head.commit === head;
}

/** Gives the head what its author's class gets. */
async function treat(errand: Errand, source: Source, pull: Pull): Promise<Outcome> {
  const { review: settings, gate } = source.config;
  const { author, runs, reads } = await treatmentOf(errand, source.config, pull);
  const skipped = (conclusion: CheckResult['conclusion'], title: string) =>
    skip(errand, pull.head, { conclusion, title, summary: ASK });
  // The App's own draft is waiting for just such a push.
  const waits = pull.draft && !settings.drafts && !originOf(pull, errand.repo.bot);
  if (!runs && !reads) return skipped('skipped', `Skipped: review.${author} is off`);
  if (waits) return skipped(undecided(gate), 'Waiting: the pull request is a draft');
  if (!runs && (await hasVerdict(errand, pull.head))) return HAS_VERDICT;
  const capped = author === 'outsiders' && !(await errand.runs.takeAllowance(errand.run, settings.outsidersPerDay));
  if (capped) return skipped(undecided(gate), `Capped: outsiders get ${settings.outsidersPerDay} reviews a day here`);

  const why =
    author === 'outsiders'
      ? 'this commit comes from someone without write access'
      : `review.${author} is set to review only`;
  const forbidden = runs ? undefined : `No command was run, because ${why}. ${ASK}`;
  return reviewJob(errand, source, pull, { read: reads ? 'new' : 'nothing', forbidden });
}

/** However `work` ends, the commit's check run is completed, and never green by default. */
async function assess(errand: Errand, pull: Pull, work: (source: Source) => Promise<Outcome>): Promise<Outcome> {
  let source: Source | undefined;
  try {
    source = await fetchSource(errand);
    return await work(source);
  } catch (error) {
    if (error instanceof Superseded) return skip(errand, pull.head, SUPERSEDED);
    const trouble = troubleOf(error, errand);
    const summary = noticeOf(trouble, errand);
    if (trouble.ending === 'cancelled') {
      await endCheck(errand, pull.head, { conclusion: 'cancelled', title: 'The run was cancelled', summary }, 'cancel');
      return trouble;
    }
    await failCheck(errand, pull.head, source, summary);
    await notify(errand, summary);
    return trouble;
  }
}

/** A commit that gets neither checks nor review still gets a completed check run that says why, unless one stands. */
async function skip(errand: Errand, commit: string, result: CheckResult): Promise<Outcome> {
  if (!(await endCheck(errand, commit, result, 'skip'))) return HAS_VERDICT;
  return { ending: result.conclusion === 'cancelled' ? 'cancelled' : 'ignored', reason: result.title };
}
